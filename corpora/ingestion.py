"""Reading a corpus's files as its next version, in the light of the version that is stored."""

from functools import partial
from typing import Any
from uuid import UUID

from ..core.corpus import Corpus
from ..core.errors import UserError, WouldDetachLabels
from ..core.options import option
from ..core.wording import format_list
from ..db.external import ExternalDatabase
from ..workspace import addresses
from ..workspace.files import absolute_reference
from ..workspace.progress import log
from .building.additions import Unchanged, read_changes, read_whole
from .building.sources import files_at
from .databases.fetching import query_as_files
from .queries import versions
from .queries.contents import has_any_item_id
from .queries.versions import CorpusVersion
from .reading import Reading
from .spec import CorpusSpec
from .storing import (
    can_append,
    hash_as_read,
    lacks_new_labels,
    store_appended,
    store_corpus,
    store_with_new_labels,
)
from .version_writer import OnDetaching


def with_absolute_paths(spec: CorpusSpec) -> CorpusSpec:
    """Return the spec with absolute paths to its files, as they are recorded with a version."""
    files = tuple(
        file.model_copy(update={"path": file.path and absolute_reference(file.path)})
        for file in spec.files
    )
    return spec.model_copy(update={"files": files})


def ingest_source(
    spec: CorpusSpec,
    current: CorpusVersion | None,
    run_id: UUID | None,
    on_detaching: OnDetaching,
    database: ExternalDatabase | None = None,
) -> CorpusVersion:
    """Read a spec's files, or its query on `database`, and return the version with that content.

    The current version's dropped columns and ways of reading are kept.
    """
    previous_source = current.source if current else {}
    dropped_before = _dropped_columns(current)
    if dropped_before:
        log.info("As before, these columns are not stored: %s", format_list(dropped_before))
    changes = _inherited_options(spec, previous_source)
    changes["drop_columns"] = tuple(dict.fromkeys((*dropped_before, *spec.drop_columns)))
    spec = spec.model_copy(update=changes)
    deleted = versions.deleted_digests(spec.name, spec.model_dump(include={"files", "query"}))
    if database:
        with query_as_files(spec, database, deleted) as with_files:
            return _ingest_files(with_files, current, deleted, run_id, on_detaching)
    version = _ingest_files(spec, current, deleted, run_id, on_detaching)
    if not spec.drop_columns and not deleted:
        for path in filter(addresses.is_address, (file.path or "" for file in spec.files)):
            addresses.keep_copies(path)
    return version


def _dropped_columns(version: CorpusVersion | None) -> tuple[str, ...]:
    return tuple(version.source.get("drop_columns", ())) if version else ()


def _ingest_files(
    spec: CorpusSpec,
    current: CorpusVersion | None,
    deleted: set[str],
    run_id: UUID | None,
    on_detaching: OnDetaching,
) -> CorpusVersion:
    """Skip files that are as the current version read them. Of grown ones, read only the new rows."""
    dropped_before = _dropped_columns(current)
    encodings = current.encodings if current else None
    reading = current and Reading.of(current)
    if current and reading and reading.files:
        has_any_id = partial(has_any_item_id, current)
        change = read_changes(spec, reading.files, dropped_before, encodings, deleted, has_any_id)
        if isinstance(change, Unchanged):
            return store_with_new_labels(current, run_id) if lacks_new_labels(current) else current
        if change and can_append(current):
            return store_appended(current, change.corpus, run_id, change.record)

    corpus, record = read_whole(spec, dropped_before, encodings, deleted)
    if spec.named_after and current:
        _check_same_corpus(corpus, current)
    return store_corpus(corpus, run_id, on_detaching, record)


def _inherited_options(spec: CorpusSpec, previous_source: dict[str, Any]) -> dict[str, Any]:
    """Return the options that a corpus keeps unless told otherwise, so that no text changes."""
    inherited: dict[str, Any] = {}
    if spec.raw_texts is None and previous_source.get("raw_texts"):
        log.info(
            "As before, the texts are kept raw. To repair them, pass %s.",
            option("raw_texts", False),
        )
        inherited["raw_texts"] = True
    if spec.format is None and previous_source.get("format") == "none":
        log.info(
            "As before, the files are read as plain ones. To recognise exports, pass %s.",
            option("format", "auto"),
        )
        inherited["format"] = "none"
    return inherited


def _check_same_corpus(corpus: Corpus, current: CorpusVersion) -> None:
    """Refuse a corpus that shares no file, query or content with the one it would replace.

    This guards a name that was taken from a file, which two unrelated files may share.
    """
    current_origins = _origins(current.source)
    shares_a_file = set(_origins(corpus.source)) & set(current_origins)
    shares_its_query = current.has_query(corpus.source.get("query"))
    if shares_a_file or shares_its_query or corpus.content_hash() == hash_as_read(current):
        return
    origin = f", from {current_origins[0][0]}" if current_origins else ""
    raise UserError(
        f"There already is a corpus '{corpus.name}'{origin}.\n"
        f"Name this one with {option('name')}, or with name: in YAML. "
        f"To make it the next version of that one, give it the name {corpus.name} in that way."
    )


def _origins(source: dict[str, Any]) -> list[tuple[str, str | None]]:
    """Return the path and sheet of each file that a corpus was read from, and of each pattern."""
    files = [(file.get("path"), file.get("sheet")) for file in source.get("files", ())]
    files.append((source.get("named_after"), None))
    origins = []
    for path, sheet in files:
        if path:
            matches = [match.resolve() for match in files_at(path)]
            origins += [(str(name), sheet or source.get("sheet")) for name in [*matches, path]]
    return origins


def confirm_detaching(detached_message: str, is_confirmed: bool) -> None:
    """Warn that a version detaches added labels, or refuse it if the user has not confirmed that.

    Args:
        detached_message: The sentence from `store_corpus` that counts the labels.
        is_confirmed: Whether the user agreed to it.
    """
    if not is_confirmed:
        raise WouldDetachLabels(
            detached_message,
            "Nothing was stored. Restore the texts, or run ingest yourself with "
            f"{option('detach_labels', True)}.",
        )
    log.warning(
        "%s They stay in the view added_labels, and count again if their texts return.",
        detached_message.replace("would detach", "detaches"),
    )


def warn_of_columns_in_history(spec: CorpusSpec) -> None:
    """Warn if earlier versions of the corpus still hold a column that the spec drops."""
    if not spec.drop_columns:
        return
    still_stored = versions.attributes_in_history(spec.name, spec.drop_columns)
    if still_stored:
        log.warning(
            "Earlier versions still hold %s. To be rid of it, delete the corpus and ingest it again.",
            format_list(still_stored),
        )
