"""Deciding whether rows can be added to a corpus without building its earlier rows again.

They can if the earlier rows and the new ones, each built alone, lead to the same decisions, and
share no id. A step that decides anything from several rows must be accounted for here.
"""

from collections.abc import Callable, Collection

import numpy as np
import polars as pl

from ...core.hashing import digest, text_digest
from ...core.labels import normalize_name
from ..columns import has_float_ids
from ..labels.annotation_tools import is_doccano
from ..labels.columns import label_name_matcher
from ..repair import repair_texts
from ..spec import CorpusSpec
from ..table import FILE_SPLIT, ITEM_ID, USUAL_ANNOTATOR_NAMES, USUAL_TEXT_NAMES
from .build import Build
from .fingerprints import hash_ids
from .record import Extension, pack_hashes, unpack_hashes
from .row_filters import compares_rows

_MAX_LEFT_OUT_IDS = 1_000_000


def extension_after(
    build: Build, user_spec: CorpusSpec, deleted: Collection[str], earlier: Extension | None = None
) -> Extension | None:
    """Return what a later reading needs to add rows after those of a build, or None if it cannot.

    If the build holds only added rows, `earlier` is the extension that they follow.
    """
    if _may_have_labels(build, user_spec) or _rows_depend_on_each_other(build):
        return None
    left_out = _left_out_ids(build, deleted)
    if earlier:
        left_out = np.concatenate([unpack_hashes(earlier.left_out_ids), left_out])
    if len(left_out) > _MAX_LEFT_OUT_IDS:
        return None
    return Extension(
        decisions=_decisions(build),
        rows=len(build.all_rows.frame) + (earlier.rows if earlier else 0),
        attributes=build.attributes,
        left_out_ids=pack_hashes(left_out),
    )


def may_reuse_ids(
    build: Build, earlier: Extension, has_any_id: Callable[[pl.Series], bool]
) -> bool:
    """Return whether a row of a build may have the id of an earlier row, stored or left out."""
    if not build.ids.id_column:
        return False
    ids = build.all_rows.frame[ITEM_ID].alias("item_id")
    was_left_out = np.isin(hash_ids(ids), unpack_hashes(earlier.left_out_ids))
    return bool(was_left_out.any()) or has_any_id(ids)


def _may_have_labels(build: Build, user_spec: CorpusSpec) -> bool:
    """Return whether the rows have labels or votes, or might be read so once there are more."""
    table, spec = build.all_rows, build.spec
    if spec != user_spec or build.corpus.task.emotions or build.corpus.votes is not None:
        return True
    if spec.each_file in ("emotion", "annotator") or is_doccano(table):
        return True
    if table.find(*USUAL_ANNOTATOR_NAMES):
        return True
    may_be_from_prodigy = bool(table.find("answer") and table.find("accept"))
    has_label_name = any(map(label_name_matcher(spec), table.columns))
    return spec.labels != "none" and (may_be_from_prodigy or has_label_name)


def _rows_depend_on_each_other(build: Build) -> bool:
    """Return whether later rows could change which items the earlier ones give, or the reverse."""
    table, spec = build.all_rows, build.spec
    text_names = [name for name in table.columns if normalize_name(name) in USUAL_TEXT_NAMES]
    return bool(
        build.ids.annotator_column
        or build.ids.are_prefixed
        or build.ids.matches_by_content
        or build.corpus.deleted_when_raw
        or (len(text_names) > 1 and not spec.text_column)
        or (spec.where and compares_rows(table, spec.where))
        or table.frame.evaluate(FILE_SPLIT, pl.Series.is_not_null).any()
    )


def _decisions(build: Build) -> str:
    table, id_column = build.all_rows, build.ids.id_column
    roles = [build.text_column, id_column, build.split_column, build.corpus.group_column]
    are_floats = id_column and has_float_ids(table, id_column)
    return digest([table.columns, roles, are_floats, sorted(build.dropped), build.attributes])


def _left_out_ids(build: Build, deleted: Collection[str]) -> np.ndarray:
    """Return the hashes of the given ids whose rows were filtered out, or whose texts are deleted."""
    items = build.corpus.rows
    if deleted:
        unwanted = set(deleted)

        def are_kept(texts: pl.Series) -> pl.Series:
            # A raw text may have been deleted in its repaired form.
            is_sound = repair_texts(texts) == texts
            return is_sound & pl.Series([text_digest(text) not in unwanted for text in texts])

        items = items.filter(items.evaluate("text", are_kept))
    rows = build.all_rows.frame
    if not build.ids.id_column or len(items) == len(rows):
        return np.empty(0, np.uint64)
    # An id that only shares its hash with a stored one must not be missed, so the copies count.
    hashes, counts = np.unique(
        np.concatenate(list(map(hash_ids, rows.cells(ITEM_ID)))), return_counts=True
    )
    for ids in items.cells("item_id"):
        np.subtract.at(counts, np.searchsorted(hashes, hash_ids(ids)), 1)
    return hashes[counts > 0]
