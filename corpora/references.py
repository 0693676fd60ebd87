"""What a reference to a corpus stands for: a stored version, or a spec to read."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from ..core.errors import UserError, suggest_choices
from ..core.options import option
from ..core.specs import is_spec_file, validate_spec
from ..core.yaml_text import read_yaml
from ..workspace.files import absolute_reference, beside, destination, local_path
from ..workspace.spec_files import catalog_names, read_fields
from .queries import versions
from .queries.versions import CorpusVersion
from .readers import ENDINGS
from .readers.packing import without_compression
from .request import IngestRequest
from .sources import existing, files_at
from .spec import CorpusSpec


def stored_corpus(reference: str, also_known: Sequence[str] = ()) -> CorpusVersion | None:
    """Return the current version of the corpus of this name.

    Returns:
        None for a spec file, which is read each time, and for a catalog name that is not stored yet.
    """
    if is_spec_file(reference):
        return None
    stored = versions.current_version(reference)
    if not stored and reference not in catalog_names("corpora"):
        if PurePosixPath(reference).suffix.lower() in ENDINGS:
            raise UserError(f"'{reference}' is a file. Ingest it first, and then give its name.")
        known = sorted({*versions.stored_names(), *catalog_names("corpora"), *also_known})
        raise UserError(f"There is no corpus '{reference}'. {suggest_choices(reference, known)}")
    return stored


def corpus_references(given: str | Sequence[str] | None) -> list[str]:
    """Split lists of corpora at commas, except where a comma belongs to a name or to a path."""
    found = []
    for each in [given] if isinstance(given, str) else given or ():
        is_one = "," not in each or files_at(each) or versions.current_version(each)
        found += [each] if is_one else filter(None, map(str.strip, each.split(",")))
    return found


def spec_named(reference: str, **changes: Any) -> CorpusSpec:
    """Return the spec of a YAML file, a catalog entry or a stored corpus, with these changes."""
    if is_spec_file(reference) or reference in catalog_names("corpora"):
        return corpus_spec(reference, **changes)
    stored = stored_corpus(reference)
    if not stored or "files" not in stored.source:
        raise UserError(f"{reference} was not read from files, so it cannot be read again.")
    return validate_spec(CorpusSpec, stored.source | changes, reference)


def ingest_request(sources: list[str], options: dict[str, Any]) -> IngestRequest:
    """Return the request to ingest these sources, with the corpus's whole spec worked out.

    Unlike a form, the command and Python pass only the options that the user gave. So each of them
    overrides a stored corpus's setting, even if it has the default value.
    """
    known = {name: value for name, value in options.items() if name in IngestRequest.options()}
    IngestRequest.from_options(known | {"corpus": sources[0]})  # Its message names a faulty option.
    fields = IngestRequest.with_lists(options)
    detach_labels = fields.pop("detach_labels", False)
    return IngestRequest(corpus=spec_to_ingest(sources, fields), detach_labels=detach_labels)


def spec_to_ingest(sources: list[str], given: dict[str, Any]) -> CorpusSpec:
    """Return the spec of a name, a YAML file or the user's own files, with the given fields."""
    if is_spec_file(given.get("format") or ""):
        # The spec is stored, and may be read again from another working folder.
        given = given | {"format": absolute_reference(given["format"])}
    first = sources[0]
    is_name = len(sources) == 1 and (is_spec_file(first) or _is_a_name(first))
    spec = spec_named(first, **given) if is_name else _spec_of_files(sources, given)
    if spec.name in catalog_names("corpora") and (given or [spec.name] != sources):
        raise UserError(
            f"'{spec.name}' is a built-in corpus. Give yours another name with {option('name')}."
        )
    return spec


def _is_a_name(source: str) -> bool:
    if "://" in source or files_at(source):
        return False
    return not re.search(r"[./*]", source) or bool(versions.current_version(source))


def _spec_of_files(sources: list[str], given: dict[str, Any]) -> CorpusSpec:
    references = list(map(absolute_reference, sources))
    paths = list(map(local_path, references))
    found = [each for path in paths for each in existing(path)]
    if "language" not in given:
        raise UserError(f"Name the texts' language, as in {option('language', 'pt')}.")
    fields: dict[str, Any] = {"files": references}
    if "name" not in given:
        # A pattern's own folders count, so that the name holds when more files arrive.
        folder = Path(os.path.commonpath([path.parent for path in paths])).resolve()
        folder = next(each for each in (folder, *folder.parents) if each.is_dir())
        name = without_compression(paths[0]).stem if found == paths[:1] else folder.name
        fields |= {"name": name, "named_after": references[0]}
    return validate_spec(CorpusSpec, fields | given, sources[0])


def check_is_no_source(output: str) -> None:
    """Refuse an output that a corpus is read from, which may be the only copy of its labels."""
    target = destination(output).resolve()
    for corpus, path in versions.current_paths():
        if not path.startswith("catalog://") and _covers(destination(path).resolve(), target):
            raise UserError(f"{corpus} is read from {output}. Give the output another name.")


def _covers(pattern: Path, path: Path) -> bool:
    return path == pattern or (not pattern.exists() and path.match(str(pattern)))


def corpus_spec(reference: str, **changes: Any) -> CorpusSpec:
    """Read a corpus's spec from the catalog or from a YAML file, with these changes."""
    fields = read_fields("corpora", reference) | changes
    if is_spec_file(reference) and "name" not in changes:
        path = local_path(reference).resolve()
        if "name" not in read_yaml(path):
            fields["named_after"] = beside(reference, path.name)
    return validate_spec(CorpusSpec, fields, reference)
