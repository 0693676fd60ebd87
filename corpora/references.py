"""What a reference to a corpus stands for: a stored version, or a spec to read."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from ..core.errors import UserError, suggest_choices
from ..core.specs import is_spec_file, validate_spec
from ..core.yaml_text import read_yaml
from ..workspace.files import absolute_reference, beside, destination, local_path
from ..workspace.spec_files import catalog_names, read_fields
from .queries import versions
from .queries.versions import CorpusVersion
from .readers import ENDINGS
from .readers.packing import without_compression
from .sources import existing, files_at
from .spec import CorpusSpec

if TYPE_CHECKING:
    pass


def stored_corpus(reference: str, also_known: Sequence[str] = ()) -> CorpusVersion | None:
    """None for a spec file, which is read each time, and for a catalog name that is not stored yet."""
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
    """A comma parts two of them, unless it belongs to a corpus's name or to a path."""
    found = []
    for each in [given] if isinstance(given, str) else given or ():
        is_one = "," not in each or files_at(each) or versions.current_version(each)
        found += [each] if is_one else filter(None, map(str.strip, each.split(",")))
    return found


def spec_named(reference: str, **changes: Any) -> CorpusSpec:
    """Of a YAML file, a catalog entry, or a corpus that is stored."""
    if is_spec_file(reference) or reference in catalog_names("corpora"):
        return corpus_spec(reference, **changes)
    stored = stored_corpus(reference)
    if not stored or "files" not in stored.source:
        raise UserError(f"{reference} was not read from files, so it cannot be read again.")
    return validate_spec(CorpusSpec, stored.source | changes, reference)


def spec_to_ingest(sources: list[str], given: dict[str, Any]) -> CorpusSpec:
    """From a name, a YAML file, or the user's own files, with the options that were given."""
    first = sources[0]
    is_name = len(sources) == 1 and (is_spec_file(first) or _is_a_name(first))
    spec = spec_named(first, **given) if is_name else _spec_of_files(sources, given)
    if spec.name in catalog_names("corpora") and (given or [spec.name] != sources):
        raise UserError(f"'{spec.name}' is a built-in corpus. Give yours another name with --name.")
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
        raise UserError("Name the texts' language, as in --language pt.")
    fields: dict[str, Any] = {"files": references}
    if "name" not in given:
        # A pattern's own folders count, so that the name holds when more files arrive.
        folder = Path(os.path.commonpath([path.parent for path in paths])).resolve()
        folder = next(each for each in (folder, *folder.parents) if each.is_dir())
        name = without_compression(paths[0]).stem if found == paths[:1] else folder.name
        fields |= {"name": name, "named_after": references[0]}
    return validate_spec(CorpusSpec, fields | given, sources[0])


def check_is_no_source(output: str) -> None:
    """Such a file may be the only copy of someone's labels."""
    target = destination(output).resolve()
    for corpus, path in versions.current_paths():
        if not path.startswith("catalog://") and _covers(destination(path).resolve(), target):
            raise UserError(f"{corpus} is read from {output}. Give the output another name.")


def _covers(pattern: Path, path: Path) -> bool:
    return path == pattern or (not pattern.exists() and path.match(str(pattern)))


def corpus_spec(reference: str, **changes: Any) -> CorpusSpec:
    fields = read_fields("corpora", reference) | changes
    if is_spec_file(reference) and "name" not in changes:
        path = local_path(reference).resolve()
        if "name" not in read_yaml(path):
            fields["named_after"] = beside(reference, path.name)
    return validate_spec(CorpusSpec, fields, reference)
