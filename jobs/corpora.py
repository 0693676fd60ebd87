"""What a reference to a corpus stands for: a stored version, or a spec to read."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from ..core.corpus_spec import CorpusSpec
from ..core.errors import UserError, choices
from ..core.specs import is_spec_file, validated
from ..corpora.readers import ENDINGS
from ..corpora.readers.packing import without_compression
from ..corpora.sources import existing, files_at
from ..db import corpora
from ..db.corpora import Version
from ..runtime.files import anchored, destination, local_path
from ..runtime.progress import log
from ..runtime.spec_files import catalog_names, corpus_spec

if TYPE_CHECKING:
    from .runs import Run


def stored_corpus(reference: str, also_known: Sequence[str] = ()) -> Version | None:
    """None for a spec file, which is read each time, and for a catalog name that is not stored yet."""
    if is_spec_file(reference):
        return None
    stored = corpora.current_version(reference)
    if not stored and reference not in catalog_names("corpora"):
        if PurePosixPath(reference).suffix.lower() in ENDINGS:
            raise UserError(f"'{reference}' is a file. Ingest it first, and then give its name.")
        known = sorted({*corpora.stored_names(), *catalog_names("corpora"), *also_known})
        raise UserError(f"There is no corpus '{reference}'. {choices(reference, known)}")
    return stored


def corpus_references(given: str | Sequence[str] | None) -> list[str]:
    """A comma parts two of them, unless it belongs to a corpus's name or to a path."""
    found = []
    for each in [given] if isinstance(given, str) else given or ():
        is_one = "," not in each or files_at(each) or corpora.current_version(each)
        found += [each] if is_one else filter(None, map(str.strip, each.split(",")))
    return found


def standing_version(reference: str, run: "Run") -> Version | None:
    """The stored version, unless this run is to read the corpus's files, which may have changed."""
    stored = stored_corpus(reference)
    if not stored or not run.reads_files_again or reference in run.corpora_read:
        return stored
    if "files" not in stored.source:
        return stored
    run.corpora_read.add(reference)
    spec = spec_named(reference)
    if gone := [each.path for each in spec.files if each.path and not files_at(each.path)]:
        if run.is_scheduled():
            raise UserError(
                f"{reference} is read from {gone[0]}, which is not there.\n"
                "Put it back, or ingest the corpus from its new place under the same name."
            )
        log.warning(
            "%s is not there, so %s stays at version %d", gone[0], reference, stored.version
        )
        return stored
    return stored if all(source.download for source in spec.files) else None


def spec_named(reference: str, **changes: Any) -> CorpusSpec:
    """Of a YAML file, a catalog entry, or a corpus that is stored."""
    if is_spec_file(reference) or reference in catalog_names("corpora"):
        return corpus_spec(reference, **changes)
    stored = stored_corpus(reference)
    if not stored or "files" not in stored.source:
        raise UserError(f"{reference} was not read from files, so it cannot be read again.")
    return validated(CorpusSpec, stored.source | changes, reference)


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
    return not re.search(r"[./*]", source) or bool(corpora.current_version(source))


def _spec_of_files(sources: list[str], given: dict[str, Any]) -> CorpusSpec:
    references = list(map(anchored, sources))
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
    return validated(CorpusSpec, fields | given, sources[0])


def check_is_no_source(output: str) -> None:
    """Such a file may be the only copy of someone's labels."""
    target = destination(output).resolve()
    for corpus, path in corpora.current_paths():
        if not path.startswith("catalog://") and _covers(destination(path).resolve(), target):
            raise UserError(f"{corpus} is read from {output}. Give the output another name.")


def _covers(pattern: Path, path: Path) -> bool:
    return path == pattern or (not pattern.exists() and path.match(str(pattern)))
