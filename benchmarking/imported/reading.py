"""Reading a file of an outside system's labels or scores, matched to a corpus's items."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.corpus import Corpus
from ...core.detections import Detections
from ...core.errors import UserError
from ...core.labels import KNOWN_EMOTIONS, NOT_ANNOTATED, PRESENT, emotion_name
from ...core.options import option
from ...core.wording import format_list
from ...corpora.building.sources import files_at
from ...corpora.readers import open_rows
from ...corpora.spec import Layout, MatchBy, SourceFile
from ...corpora.table import USUAL_ID_NAMES, USUAL_LABEL_NAMES, USUAL_TEXT_NAMES, Table
from ...models.output_columns import LABELS_COLUMN
from ...workspace.files import local_path
from ...workspace.progress import log
from .columns import PredictionColumns, find_prediction_columns, is_score_name, naming_hint
from .matching import find_key_columns, match_rows
from .scores import FilePredictions, parse_predictions

_SUSPICIOUS_AGREEMENT = 0.9  # Labels that agree this well with the gold labels may be a copy.
# "column_1" is the name that an unnamed first column gets, such as the index that pandas writes.
_IGNORED_COLUMNS = ("split", "column_1")


@dataclass(frozen=True)
class ImportedPredictions:
    """An outside system's predictions for a corpus."""

    emotions: tuple[str, ...]
    """Those of the corpus's emotions that the system predicts."""
    detections: Detections
    """A row for each of the corpus's scored items."""


def read_predictions(
    source: SourceFile, layout: Layout, threshold: float | None, match_by: MatchBy, corpus: Corpus
) -> ImportedPredictions:
    """Read a file's predictions for a corpus. Items that it lacks get the status "missing".

    Args:
        source: The file.
        layout: What the user has said about its columns. The rest is inferred.
        threshold: The score from which an emotion is present. None means 0.5, or the highest score
            on a single-label corpus.
        match_by: Whether rows are matched to items by id, by text, or by whichever is there.
        corpus: The corpus that the predictions are for.
    """
    task = corpus.task
    # On a grouped corpus, a file may name the groups or the emotions in them.
    members = [emotion for group in task.members.values() for emotion in group]
    corpus_names = {emotion_name(emotion): emotion for emotion in [*task.emotions, *members]}
    file_task = replace(task, emotions=tuple(corpus_names))
    allowed_labels = layout.emotions or (*corpus_names, *sorted(KNOWN_EMOTIONS))
    file_layout = layout.model_copy(update={"emotions": allowed_labels})

    table = open_rows(source, _expected_headers(layout, corpus), layout.named_columns()).table()
    keys = find_key_columns(table, layout, match_by, corpus)
    candidates = [column for column in table.columns if column not in keys]
    columns = find_prediction_columns(table, candidates, file_layout)
    parsed = parse_predictions(table, columns, file_layout, threshold, file_task)
    rows = match_rows(table, keys, layout, match_by, corpus, parsed.predicted)
    detections, answered = _select_rows(table, parsed, rows)

    emotions = tuple(corpus_names[emotion] for emotion in parsed.emotions)
    sources = task.group_members_among(emotions)
    if sources:
        detections = detections.grouped(emotions, sources)
        emotions = tuple(sources)

    explained = {*columns.names, *columns.by_emotion, *corpus.attribute_names(), *_IGNORED_COLUMNS}
    unread = [column for column in candidates if column not in explained]
    lacking = [emotion for emotion in task.emotions if emotion not in emotions]
    if columns.by_emotion and unread and lacking:
        log.warning(
            "No column was read for %s. If one of %s is, pass %s.",
            format_list(lacking),
            format_list(unread),
            option("label_map"),
        )
    if not columns.is_certain:
        agreement = _agreement_with_gold(emotions, detections.predicted, answered, corpus)
        _check_not_gold(table, source, columns, unread, agreement, corpus)
    return ImportedPredictions(emotions, detections)


def _expected_headers(layout: Layout, corpus: Corpus) -> list[str]:
    """Return the column names by which a reader can recognise the file's header row."""
    names = [
        layout.text_column,
        *USUAL_TEXT_NAMES,
        *USUAL_ID_NAMES,
        layout.id_column,
        layout.label_column,
        *layout.label_columns,
        corpus.source.get("text_column"),
        corpus.source.get("id_column"),
        "sequence",  # The text column of a zero-shot pipeline's output.
    ]
    if layout.row_numbers:
        names += [LABELS_COLUMN, "prediction", *USUAL_LABEL_NAMES, *corpus.task.emotions]
    return [name for name in dict.fromkeys(names) if name]


def _select_rows(
    table: Table, parsed: FilePredictions, rows: np.ndarray
) -> tuple[Detections, np.ndarray]:
    """Return the predictions in these rows, where -1 is none, and a mask of those that exist."""
    missing = (rows < 0) | ~parsed.answered[rows]
    if missing.all():
        raise UserError(f"No row of {table.name} gives a prediction for a scored text.")
    if missing.any():
        log.warning(
            "%d of %d texts have no prediction and count as no emotion", missing.sum(), len(rows)
        )
    detections = Detections(
        scores=np.where(missing[:, None], 0, parsed.scores[rows]),
        predicted=parsed.predicted[rows] & ~missing[:, None],
        status=np.where(missing, "missing", "ok").tolist(),
    )
    return detections, ~missing


def _agreement_with_gold(
    emotions: tuple[str, ...], predicted: np.ndarray, answered: np.ndarray, corpus: Corpus
) -> float:
    """Return the share of the answered, labelled texts that get exactly their gold labels."""
    columns = [corpus.task.emotions.index(emotion) for emotion in emotions]
    gold = corpus.gold[corpus.scored_rows()][answered][:, columns]
    agrees = ((gold == PRESENT) == predicted[answered]) | (gold == NOT_ANNOTATED)
    agrees = agrees[(gold != NOT_ANNOTATED).any(axis=1)]
    return float(agrees.all(axis=1).sum() / max(len(agrees), 1))


def _check_not_gold(
    table: Table,
    source: SourceFile,
    columns: PredictionColumns,
    unread: list[str],
    agreement: float,
    corpus: Corpus,
) -> None:
    """Guard against scoring the gold labels, in columns that nothing identifies as predictions.

    Columns that look like gold are refused if another column could hold the predictions, or if the
    file is the corpus's own. Otherwise, perfect agreement gives only a warning.
    """
    names = format_list(columns.names)
    problem = f"{table.name}: {names} gives the gold labels of {agreement:.0%} of the texts"
    alternatives = [column for column in unread if agreement == 1 or not is_score_name(column)]
    if agreement >= _SUSPICIOUS_AGREEMENT and alternatives:
        raise UserError(f"{problem}. It also has: {format_list(alternatives)}.\n{naming_hint()}")
    if agreement < 1:
        return
    patterns = [file["path"] for file in corpus.source.get("files", ()) if "path" in file]
    corpus_files = [path for pattern in patterns for path in files_at(pattern)]
    imported_file = local_path(str(source.path))
    if any(imported_file.samefile(path) for path in corpus_files):
        raise UserError(f"{problem}, as it is the corpus's own file.\n{naming_hint()}")
    log.warning("%s. Check that these are predictions.", problem)
