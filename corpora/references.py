"""Resolving a reference to a corpus into a stored version, or into a spec to read.

A reference is the name of a stored or built-in corpus, or the path of a YAML spec. `ingest` also
takes the paths of data files.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from ..core.errors import UserError, suggest_choices
from ..core.options import option
from ..core.specs import is_spec_file, validate_spec
from ..core.yaml_text import read_yaml
from ..workspace.addresses import is_address
from ..workspace.files import absolute_reference, destination, local_path, resolve_relative_to
from ..workspace.spec_files import catalog_names, read_fields
from .building.hub_datasets import dataset_name
from .building.sources import existing_files, files_at
from .queries import versions
from .queries.versions import CorpusVersion
from .readers import READABLE_SUFFIXES
from .readers.packing import without_compression
from .request import IngestRequest
from .spec import CorpusSpec


def stored_corpus(reference: str, also_known: Sequence[str] = ()) -> CorpusVersion | None:
    """Return the current version of the corpus of this name.

    Args:
        reference: The corpus as the user named it.
        also_known: More names to suggest if there is no such corpus.

    Returns:
        The version. None for a spec file, which is read each time, and for a built-in corpus that
        is not stored yet.
    """
    if is_spec_file(reference):
        return None
    stored = versions.current_version(reference)
    if not stored and reference not in catalog_names("corpora"):
        if PurePosixPath(reference).suffix.lower() in READABLE_SUFFIXES:
            raise UserError(f"'{reference}' is a file. Ingest it first, and then give its name.")
        known = sorted({*versions.stored_names(), *catalog_names("corpora"), *also_known})
        raise UserError(f"There is no corpus '{reference}'. {suggest_choices(reference, known)}")
    return stored


def corpus_references(given: str | Sequence[str] | None) -> list[str]:
    """Split lists of corpora at commas, except where a comma belongs to a name or to a path."""
    entries = [given] if isinstance(given, str) else given or ()
    references = []
    for entry in entries:
        is_single = "," not in entry or files_at(entry) or versions.current_version(entry)
        if is_single:
            references.append(entry)
        else:
            references += [name.strip() for name in entry.split(",") if name.strip()]
    return references


def spec_for_reference(reference: str, **changes: Any) -> CorpusSpec:
    """Return the spec of a YAML file, a catalog entry or a stored corpus, with these changes."""
    if is_spec_file(reference) or reference in catalog_names("corpora"):
        return corpus_spec(reference, **changes)
    stored = stored_corpus(reference)
    if not stored or not stored.can_be_read_again:
        raise UserError(f"{reference} was not read from files, so it cannot be read again.")
    return validate_spec(CorpusSpec, _changed(stored.source, changes), reference)


def _changed(fields: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Apply changes to a spec's fields. One way of naming the database replaces the other."""
    ways = ("database_env", "database_secret")
    return fields | (dict.fromkeys(ways) if changes.keys() & ways else {}) | changes


def ingest_request(sources: list[str], options: dict[str, Any]) -> IngestRequest:
    """Return the request to ingest these sources, with the corpus's whole spec worked out.

    Unlike a form, the command and Python pass only the options that the user gave. So each of them
    overrides a stored corpus's setting, even if it has the default value.
    """
    known = {name: value for name, value in options.items() if name in IngestRequest.options()}
    # Validated only for its error message, which names the faulty option as the user spelled it.
    IngestRequest.from_options(known)
    fields = IngestRequest.with_lists(options)
    detach_labels = fields.pop("detach_labels", False)
    return IngestRequest(corpus=spec_to_ingest(sources, fields), detach_labels=detach_labels)


def spec_to_ingest(sources: list[str], given: dict[str, Any]) -> CorpusSpec:
    """Return the spec of a name, a YAML file, the user's own files, or else the given query."""
    if is_spec_file(given.get("format") or ""):
        # The spec is stored, and may be read again from another working folder.
        given = given | {"format": absolute_reference(given["format"])}
    if not sources:
        spec = _spec_of_query(given)
    elif len(sources) == 1 and names_a_corpus(sources[0]):
        spec = spec_for_reference(sources[0], **given)
    else:
        spec = _spec_of_files(sources, given)
    is_unchanged_built_in = sources == [spec.name] and not given
    if spec.name in catalog_names("corpora") and not is_unchanged_built_in:
        raise UserError(
            f"'{spec.name}' is a built-in corpus. Give yours another name with {option('name')}."
        )
    return spec


def names_a_corpus(source: str) -> bool:
    """Return whether a source is a corpus's name or spec, rather than a file, a pattern or a URL."""
    if is_spec_file(source):
        return True
    if "://" in source or files_at(source):
        return False
    looks_like_path = re.search(r"[./*]", source)
    return not looks_like_path or bool(versions.current_version(source))


def _spec_of_query(given: dict[str, Any]) -> CorpusSpec:
    if not given.get("query"):
        raise UserError(f"Name a file or a corpus, or give {option('query')}.")
    if "name" not in given:
        raise UserError(f"Name the corpus, as in {option('name', 'feedback')}.")
    _check_language(given)
    return validate_spec(CorpusSpec, given, given["name"])


def _check_language(given: dict[str, Any]) -> None:
    if "language" not in given:
        raise UserError(f"Name the texts' language, as in {option('language', 'pt')}.")


def _spec_of_files(sources: list[str], given: dict[str, Any]) -> CorpusSpec:
    """Return the spec of the user's own data files, which must exist."""
    references = list(map(absolute_reference, sources))
    if any(map(is_address, references)):
        _check_language(given)  # Before a long download.
    dataset = dataset_name(references[0])
    if dataset:
        default_name = "-".join(filter(None, [dataset, given.get("subset")]))
    else:
        patterns = list(map(local_path, references))
        files = [file for pattern in patterns for file in existing_files(pattern)]
        default_name = _default_name(patterns, files)
    _check_language(given)
    fields: dict[str, Any] = {"files": references}
    if "name" not in given:
        fields["name"] = default_name
        fields["named_after"] = references[0]
    return validate_spec(CorpusSpec, fields | given, sources[0])


def _default_name(patterns: list[Path], files: list[Path]) -> str:
    """Name a corpus after its single file, or else after the folder that its patterns share."""
    if files == patterns[:1]:
        return without_compression(files[0]).stem
    # The patterns decide rather than their matches, so that the name holds when more files arrive.
    common = Path(os.path.commonpath([pattern.parent for pattern in patterns])).resolve()
    return next(folder for folder in (common, *common.parents) if folder.is_dir()).name


def check_not_a_source(output: str) -> None:
    """Refuse an output that a corpus is read from, which may be the only copy of its labels."""
    target = destination(output).resolve()
    for corpus, path in versions.current_paths():
        if path.startswith("catalog://"):
            continue
        if _matches(destination(path).resolve(), target):
            raise UserError(f"{corpus} is read from {output}. Give the output another name.")


def _matches(pattern: Path, path: Path) -> bool:
    """Return whether a path is this file, or matches it as a glob pattern if no such file exists."""
    return path == pattern or (not pattern.exists() and path.match(str(pattern)))


def corpus_spec(reference: str, **changes: Any) -> CorpusSpec:
    """Read a corpus's spec from the catalog or from a YAML file, with these changes."""
    fields = _changed(read_fields("corpora", reference), changes)
    if is_spec_file(reference) and "name" not in changes:
        path = local_path(reference).resolve()
        if "name" not in read_yaml(path):
            fields["named_after"] = resolve_relative_to(reference, path.name)
    return validate_spec(CorpusSpec, fields, reference)
