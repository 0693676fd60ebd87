"""An evaluation is one detector on one corpus version, or on a sample of it."""

from dataclasses import asdict, dataclass, fields
from uuid import UUID

import numpy as np

from ...core.corpus import TextSelection
from ...corpora.queries.contents import open_version
from ...corpora.queries.versions import CorpusVersion, get_version
from ...db.connection import query

_MAX_SAMPLE_KEY = 2**63 - 1


@dataclass(frozen=True)
class Evaluation:
    """A row of `store.evaluations`."""

    id: int
    version_id: int
    detector: str
    """The name that the leaderboard shows."""
    detector_id: int
    n: int
    """The number of labelled texts in its sample."""
    unlabelled: int
    """The number of unlabelled texts in its sample."""
    teacher_version_id: int | None
    """The corpus version that it was trained on here, unless by cross-validation. The name is the
    column's, and is unrelated to the teacher of a distillation."""
    declared_versions: list[int] | None
    """The corpus versions that it was trained on elsewhere, as its spec or the user declares. None
    is unknown."""
    status: str
    reason: str | None
    """Why it is not on the leaderboard."""
    scored: bool
    """Whether its stored scores are up to date."""
    terms: str | None
    """The detector's terms of use. None if none are recorded."""

    @property
    def selection(self) -> TextSelection:
        """The texts that it covers."""
        return TextSelection(self.n, self.unlabelled)


@dataclass(frozen=True)
class Declarations:
    """Facts about a detector that change no prediction, and so may be corrected afterwards."""

    teacher_version_id: int | None = None
    """The corpus that it was trained on here, unless by cross-validation. It is no teacher model."""
    declared_versions: list[int] | None = None
    """The corpora that it was trained on elsewhere. None is unknown."""
    input_price: float | None = None
    output_price: float | None = None
    terms: str | None = None


EVALUATION_COLUMNS = ", ".join(field.name for field in fields(Evaluation))


def find_or_create_evaluation(
    version_id: int,
    detector: str,
    detector_id: int,
    selection: TextSelection,
    declarations: Declarations,
    run_id: UUID | None,
) -> Evaluation:
    """Find or create an evaluation, and bring the detector's declarations up to date.

    From now on, the name `detector` stands for `detector_id` on this corpus version.
    """
    rows = query(
        """
        INSERT INTO store.evaluations
            (version_id, detector, detector_id, n, unlabelled, last_labelled_key,
             last_unlabelled_key, status, run_id)
        VALUES (:version, :name, :detector, :labelled, :unlabelled, :last_labelled_key,
                :last_unlabelled_key, 'pending', :run)
        ON CONFLICT (version_id, detector, detector_id, n, unlabelled)
        DO UPDATE SET requested_at = clock_timestamp()
        RETURNING id
        """,
        version=version_id,
        name=detector,
        detector=detector_id,
        run=run_id,
        **asdict(selection),
        **_last_sample_keys(get_version(version_id), selection),
    )
    query(
        """
        UPDATE store.evaluations
        SET input_price = :input_price, output_price = :output_price, dollars = NULL
        WHERE detector = :name AND detector_id = :detector
          AND (input_price, output_price, dollars)
              IS DISTINCT FROM (CAST(:input_price AS float8), CAST(:output_price AS float8), NULL)
        """,
        name=detector,
        detector=detector_id,
        **asdict(declarations),
    )
    query(
        """
        UPDATE store.evaluations
        SET teacher_version_id = :teacher_version_id, declared_versions = :declared_versions,
            terms = :terms,
            scored = scored AND declared_versions IS NOT DISTINCT FROM CAST(:declared_versions AS int[])
        WHERE detector = :name AND detector_id = :detector AND version_id = :version
        """,
        name=detector,
        detector=detector_id,
        version=version_id,
        **asdict(declarations),
    )
    return get_evaluation(rows[0].id)


def _last_sample_keys(version: CorpusVersion, selection: TextSelection) -> dict[str, int]:
    """Return the highest `sample_key` that a selection covers, of labelled and of other items."""

    def last_key(labelled: bool, count: int, available: int) -> int:
        if count in (0, available):
            return _MAX_SAMPLE_KEY if count else -1
        with open_version(version) as contents:
            keys = contents.numbers("sample_key", contents.scored_rows(labelled))
        return int(np.partition(keys, count - 1)[count - 1])

    everything = version.selection()
    return {
        "last_labelled_key": last_key(True, selection.labelled, everything.labelled),
        "last_unlabelled_key": last_key(False, selection.unlabelled, everything.unlabelled),
    }


def get_evaluation(evaluation_id: int) -> Evaluation:
    """Read an evaluation as it is stored now."""
    sql = f"SELECT {EVALUATION_COLUMNS} FROM store.evaluations WHERE id = :id"
    return Evaluation(*query(sql, id=evaluation_id)[0])


def mark_unpublished(evaluation_id: int, status: str, reason: str | None) -> None:
    """Record why an evaluation is not on the leaderboard. A published one is left as it is."""
    query(
        """
        UPDATE store.evaluations SET status = :status, reason = :reason
        WHERE id = :id AND status <> 'published'
        """,
        id=evaluation_id,
        status=status,
        reason=reason,
    )


def scored_evaluations(version_id: int) -> list[Evaluation]:
    """Return the evaluation behind each name on a corpus version's leaderboard."""
    sql = f"""
    SELECT {EVALUATION_COLUMNS} FROM store.evaluations WHERE id IN (
        SELECT evaluation_id FROM store.current_evaluations WHERE version_id = :id
    ) ORDER BY detector
    """
    return [Evaluation(*row) for row in query(sql, id=version_id)]


def is_imported(evaluation: Evaluation) -> bool:
    """Return whether an evaluation's predictions were imported from an outside system."""
    sql = "SELECT per_item FROM store.detectors WHERE id = :id"
    return query(sql, id=evaluation.detector_id)[0].per_item


def references_used(corpus: str) -> list[str]:
    """Return the detector references that the runs on a corpus were given, latest first."""
    sql = """
    SELECT reference #>> '{}' FROM store.evaluations
    JOIN store.corpus_versions AS versions ON versions.id = version_id
    JOIN store.runs ON runs.id = evaluations.run_id
    CROSS JOIN jsonb_path_query(
        parameters, '$.keyvalue() ? (@.key starts with "detector").value[*]'
    ) AS reference
    WHERE corpus = :corpus AND jsonb_typeof(reference) = 'string'
    GROUP BY 1 ORDER BY max(requested_at) DESC
    """
    return [reference for (reference,) in query(sql, corpus=corpus)]
