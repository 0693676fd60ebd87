"""An evaluation is one detector on one corpus version, or on a sample of it."""

from dataclasses import asdict, dataclass, fields
from uuid import UUID

from ...core.corpus import Sample
from ...db.connection import query


@dataclass(frozen=True)
class Evaluation:
    id: int
    version_id: int
    detector: str
    detector_id: int
    n: int
    unlabelled: int
    teacher_version_id: int | None
    declared_versions: list[int] | None
    status: str
    reason: str | None
    scored: bool

    @property
    def sample(self) -> Sample:
        return Sample(self.n, self.unlabelled)


@dataclass(frozen=True)
class Declarations:
    """What a spec says that changes no prediction, and so may be corrected for stored ones."""

    teacher_version_id: int | None = None
    """The corpus that it was trained on here, unless by cross-validation."""
    declared_versions: list[int] | None = None
    """The corpora that it was trained on elsewhere. None is unknown."""
    input_price: float | None = None
    output_price: float | None = None


COLUMNS = ", ".join(field.name for field in fields(Evaluation))


def request_evaluation(
    version_id: int,
    detector: str,
    detector_id: int,
    sample: Sample,
    declarations: Declarations,
    run_id: UUID | None,
) -> Evaluation:
    """Finds or makes the evaluation. From now on, its name stands for this detector."""
    rows = query(
        """
        INSERT INTO store.evaluations
            (version_id, detector, detector_id, n, unlabelled, status, run_id)
        VALUES (:version, :name, :detector, :labelled, :unlabelled, 'pending', :run)
        ON CONFLICT (version_id, detector, detector_id, n, unlabelled)
        DO UPDATE SET requested_at = clock_timestamp()
        RETURNING id
        """,
        version=version_id,
        name=detector,
        detector=detector_id,
        run=run_id,
        **asdict(sample),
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
            scored = scored AND declared_versions IS NOT DISTINCT FROM CAST(:declared_versions AS int[])
        WHERE detector = :name AND detector_id = :detector AND version_id = :version
        """,
        name=detector,
        detector=detector_id,
        version=version_id,
        **asdict(declarations),
    )
    return get_evaluation(rows[0].id)


def get_evaluation(evaluation_id: int) -> Evaluation:
    sql = f"SELECT {COLUMNS} FROM store.evaluations WHERE id = :id"
    return Evaluation(*query(sql, id=evaluation_id)[0])


def hold_back(evaluation_id: int, status: str, reason: str | None) -> None:
    """Says why an evaluation is not on the leaderboard."""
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
    """Each name's result on the version's leaderboard."""
    sql = f"""
    SELECT {COLUMNS} FROM store.evaluations WHERE id IN (
        SELECT evaluation_id FROM store.current_evaluations WHERE version_id = :id
    ) ORDER BY detector
    """
    return [Evaluation(*row) for row in query(sql, id=version_id)]


def is_imported(evaluation: Evaluation) -> bool:
    sql = "SELECT per_item FROM store.detectors WHERE id = :id"
    return query(sql, id=evaluation.detector_id)[0].per_item


def references_used(corpus: str) -> list[str]:
    """How the runs on this corpus were given their detectors, latest first."""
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
