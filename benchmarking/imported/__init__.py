"""An outside system's labels or scores, matched to a corpus's items."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.corpus import Corpus
from ...core.detections import Detections
from ...core.errors import UserError
from ...core.labels import KNOWN, NOT_ANNOTATED, PRESENT, emotion_name
from ...core.wording import format_list
from ...corpora.readers import open_rows
from ...corpora.sources import files_at
from ...corpora.spec import Layout, MatchBy, SourceFile
from ...corpora.table import USUAL_ID_NAMES, USUAL_LABEL_NAMES, USUAL_TEXT_NAMES, Table
from ...models.output_columns import LABELS_COLUMN
from ...workspace.files import local_path
from ...workspace.progress import log
from .choosing import Columns, is_about_scores, prediction_columns
from .matching import key_columns, matching_rows
from .scores import read_output

_AS_GOOD_AS_GOLD = 0.9


@dataclass(frozen=True)
class Imported:
    emotions: tuple[str, ...]
    detections: Detections
    """A row for each of the corpus's scored items."""


def read_predictions(
    source: SourceFile, layout: Layout, threshold: float | None, match_by: MatchBy, corpus: Corpus
) -> Imported:
    task = corpus.task
    # On a grouped corpus, a file may name the groups or the emotions in them.
    members = [emotion for group in task.members.values() for emotion in group]
    own = {emotion_name(emotion): emotion for emotion in [*task.emotions, *members]}
    either = replace(task, emotions=tuple(own))
    lenient = layout.model_copy(update={"emotions": layout.emotions or (*own, *sorted(KNOWN))})

    table = open_rows(source, _header_names(layout, corpus), layout.named_columns()).table()
    ids, texts = key_columns(table, layout, match_by, corpus)
    others = [column for column in table.columns if column not in (ids, texts)]
    columns = prediction_columns(table, others, lenient)
    output = read_output(table, columns, lenient, threshold, either)
    rows = matching_rows(table, ids, texts, layout, match_by, corpus, output.predicted)
    missing = (rows < 0) | ~output.answered[rows]
    if missing.all():
        raise UserError(f"No row of {table.name} gives a prediction for a scored text.")
    if missing.any():
        log.warning(
            "%d of %d texts have no prediction and count as no emotion", missing.sum(), len(rows)
        )
    scores, predicted = output.scores[rows], output.predicted[rows] & ~missing[:, None]
    status = np.where(missing, "missing", "ok").tolist()
    emotions = tuple(own[emotion] for emotion in output.emotions)
    found = Detections(np.where(missing[:, None], 0, scores), predicted, status)
    if sources := task.sources(emotions):
        emotions, found = tuple(sources), found.grouped(emotions, sources)
    known = {*columns.names, *columns.each, *corpus.attribute_names(), "split", "column_1"}
    unread = [column for column in others if column not in known]
    if columns.each and unread and (lacking := [e for e in task.emotions if e not in emotions]):
        log.warning(
            "No column was read for %s. If one of %s is, pass --map.",
            format_list(lacking),
            format_list(unread),
        )
    if not columns.is_certain:
        agreement = _agreement(emotions, found.predicted, ~missing, corpus)
        _doubt_gold(table, source, columns, unread, agreement, corpus)
    return Imported(emotions, found)


def _header_names(layout: Layout, corpus: Corpus) -> list[str]:
    given = [layout.text_column, layout.id_column, layout.label_column, *layout.label_columns]
    stored = [corpus.source.get("text_column"), corpus.source.get("id_column")]
    names = [given[0], *USUAL_TEXT_NAMES, *USUAL_ID_NAMES, *given, *stored, "sequence"]
    if layout.row_numbers:
        names += [LABELS_COLUMN, "prediction", *USUAL_LABEL_NAMES, *corpus.task.emotions]
    return [name for name in dict.fromkeys(names) if name]


def _agreement(
    emotions: tuple[str, ...], predicted: np.ndarray, answered: np.ndarray, corpus: Corpus
) -> float:
    """The share of the texts that get exactly their gold labels."""
    places = [corpus.task.emotions.index(emotion) for emotion in emotions]
    gold = corpus.gold[corpus.scored_rows()][answered][:, places]
    same = ((gold == PRESENT) == predicted[answered]) | (gold == NOT_ANNOTATED)
    labelled = same[(gold != NOT_ANNOTATED).any(axis=1)]
    return float(labelled.all(axis=1).sum() / max(len(labelled), 1))


def _doubt_gold(
    table: Table,
    source: SourceFile,
    columns: Columns,
    unread: list[str],
    agreement: float,
    corpus: Corpus,
) -> None:
    """Labels that nothing calls predictions, and that look like gold, count only as a last resort."""
    problem = f"{table.name}: {format_list(columns.names)} gives the gold labels of {agreement:.0%} of the texts"
    mend = "Name the predictions with --label-column or --label-columns."
    rivals = [column for column in unread if agreement == 1 or not is_about_scores(column)]
    if agreement >= _AS_GOOD_AS_GOLD and rivals:
        raise UserError(f"{problem}. It also has: {format_list(rivals)}.\n{mend}")
    if agreement < 1:
        return
    stored = [file["path"] for file in corpus.source.get("files", ()) if "path" in file]
    own = [path for each in stored for path in files_at(each)]
    if any(map(local_path(str(source.path)).samefile, own)):
        raise UserError(f"{problem}, as it is the corpus's own file.\n{mend}")
    log.warning("%s. Check that these are predictions.", problem)
