"""Published results, as the commands and the Prefect UI show them."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, RowMapping

from ...db.connection import query


def leaderboard(version_id: int, n: int) -> list[RowMapping]:
    """Return the leaderboard on a version's first `n` labelled texts, best first."""
    rows = query(
        """
        SELECT h.* FROM leaderboard_history AS h JOIN store.board_members AS m USING (evaluation_id)
        WHERE m.version_id = :version AND m.n = :n
        ORDER BY h.rank, h.macro_f1 DESC NULLS LAST, h.detector
        """,
        version=version_id,
        n=n,
    )
    return [row._mapping for row in rows]


def subset_leaderboard(version_id: int, n: int, emotions: Sequence[str]) -> list[RowMapping]:
    """Return a leaderboard with its detectors scored on some of the emotions alone."""
    rows = query(
        """
        SELECT * FROM store.subset_standings
        WHERE version_id = :version AND n = :n AND named_emotions = CAST(:emotions AS text[])
        ORDER BY macro_f1 DESC NULLS LAST, detector
        """,
        version=version_id,
        n=n,
        emotions=list(emotions),
    )
    return [row._mapping for row in rows]


def paired_tests(version_id: int, a: str, b: str) -> Sequence[Row[Any]]:
    """Return the tests of detector A against B, on the most texts that both were scored on."""
    return query(
        """
        SELECT t.*, a.n, e.groups FROM store.paired_tests AS t
        JOIN store.evaluations AS e ON e.id = t.evaluation_a
        JOIN store.board_members AS a ON a.evaluation_id = t.evaluation_a
        JOIN store.board_members AS b ON b.evaluation_id = t.evaluation_b
        WHERE a.version_id = :version AND a.detector = :a AND b.detector = :b
        ORDER BY a.n DESC FETCH FIRST 1 ROW WITH TIES
        """,
        version=version_id,
        a=a,
        b=b,
    )


def f1_by_emotion(evaluation_a: int, evaluation_b: int) -> Sequence[Row[Any]]:
    """Return two evaluations' F1, and the difference, for each emotion that both are scored on."""
    return query(
        """
        SELECT emotion, a.f1 AS a, b.f1 AS b, a.f1 - b.f1 AS difference
        FROM emotion_metrics_history AS a JOIN emotion_metrics_history AS b USING (emotion)
        WHERE a.evaluation_id = :a AND b.evaluation_id = :b ORDER BY emotion
        """,
        a=evaluation_a,
        b=evaluation_b,
    )


def scored_detectors(version_id: int) -> list[str]:
    """Return the names of the detectors on any of a version's leaderboards."""
    sql = "SELECT DISTINCT detector FROM store.board_members WHERE version_id = :id ORDER BY 1"
    return [row.detector for row in query(sql, id=version_id)]


def results_of_detectors(detector_ids: Sequence[int]) -> Sequence[Any]:
    """Return the detectors' result on the most texts of each current corpus, under any name.

    Each row has the columns of `leaderboard_history`, and `by_emotion`: a list of
    [emotion, F1, low, high].
    """
    return query(
        """
        SELECT DISTINCT ON (history.corpus) history.*, evaluations.version_id, versions.scored_split,
            spec ->> 'training' AS training,
            (SELECT json_agg(json_build_array(emotion, f1, f1_low, f1_high) ORDER BY emotion)
             FROM emotion_metrics_history WHERE evaluation_id = evaluations.id) AS by_emotion
        FROM store.evaluations
        JOIN store.detectors ON detectors.id = detector_id
        JOIN store.corpora USING (version_id)
        JOIN store.corpus_versions AS versions ON versions.id = version_id
        JOIN leaderboard_history AS history ON evaluation_id = evaluations.id
        WHERE detector_id = ANY (:ids) AND history.macro_f1 IS NOT NULL
        ORDER BY history.corpus, history.n DESC, evaluations.id DESC
        """,
        ids=list(detector_ids),
    )
