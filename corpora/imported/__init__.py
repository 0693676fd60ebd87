"""An outside system's labels or scores, matched to a corpus's items."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.corpus import NOT_ANNOTATED, PRESENT, Corpus
from ...core.corpus_spec import Layout, MatchBy, SourceFile
from ...core.detections import Detections
from ...core.errors import UserError
from ...core.hashing import file_digest
from ...core.labels import KNOWN, emotion_name
from ...core.progress import log
from ...core.store import local_path
from ...core.wording import listed
from ..readers import open_rows
from ..sources import matching as files_matching
from ..table import USUAL_ID_NAMES, USUAL_LABEL_NAMES, USUAL_TEXT_NAMES, Table
from .choosing import LABELS_COLUMN, Columns, prediction_columns
from .matching import key_columns, matching_rows
from .scores import read_output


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

    table = open_rows(source, _header_names(layout, corpus)).table()
    ids, texts = key_columns(table, layout, match_by, corpus)
    others = [column for column in table.columns if column not in (ids, texts)]
    columns = prediction_columns(table, others, lenient)
    output = read_output(table, columns, lenient, threshold, either)
    rows = matching_rows(table, ids, texts, layout.row_numbers, match_by, corpus)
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
    if not columns.is_certain and _equals_gold(emotions, found.predicted, ~missing, corpus):
        _doubt_gold(table, source, columns, others, corpus)
    return Imported(emotions, found)


def _header_names(layout: Layout, corpus: Corpus) -> list[str]:
    given = [layout.text_column, layout.id_column, layout.label_column, *layout.label_columns]
    stored = [corpus.source.get("text_column"), corpus.source.get("id_column")]
    names = [given[0], *USUAL_TEXT_NAMES, *USUAL_ID_NAMES, *given, *stored, "sequence"]
    if layout.row_numbers:
        names += [LABELS_COLUMN, "prediction", *USUAL_LABEL_NAMES, *corpus.task.emotions]
    return [name for name in dict.fromkeys(names) if name]


def _equals_gold(
    emotions: tuple[str, ...], predicted: np.ndarray, answered: np.ndarray, corpus: Corpus
) -> bool:
    places = [corpus.task.emotions.index(emotion) for emotion in emotions]
    gold = corpus.gold[corpus.scored_rows()][answered][:, places]
    return bool((((gold == PRESENT) == predicted[answered]) | (gold == NOT_ANNOTATED)).all())


def _doubt_gold(
    table: Table, source: SourceFile, columns: Columns, others: list[str], corpus: Corpus
) -> None:
    """A flawless column that nothing calls a prediction is taken only if nothing else could be one."""
    known = {*columns.names, *corpus.attribute_names(), "split"}
    unexplained = [column for column in others if column not in known]
    stored = [file["path"] for file in corpus.source.get("files", ()) if "path" in file]
    own_files = [
        path for each in stored if "://" not in each for path in files_matching(local_path(each))
    ]
    is_own_file = file_digest(local_path(str(source.path))) in map(file_digest, own_files)
    problem = f"{table.name}: {listed(columns.names)} gives exactly the gold labels"
    if unexplained or is_own_file:
        candidates = f" It also has: {listed(unexplained)}." if unexplained else ""
        raise UserError(
            f"{problem}.{candidates}\nName the predictions with --label-column or --label-columns."
        )
    log.warning("%s. Check that these are predictions.", problem)
