"""New names for corpora and detectors. No identity holds a name, so nothing is computed again."""

from sqlalchemy import text

from ..core.errors import UserError, suggest_choices
from .connection import query, transaction


def _check(kind: str, old: str, new: list[str], sql: str) -> None:
    known = [name for (name,) in query(sql)]
    if old not in known:
        raise UserError(f"No {kind} '{old}' is stored. {suggest_choices(old, known)}")
    if taken := [name for name in new if name in known]:
        raise UserError(f"There already is a {kind} '{taken[0]}'.")


def rename_corpus(old: str, new: str) -> None:
    """Its groupings, which are named after it, follow."""
    grouped = "SELECT DISTINCT corpus FROM store.corpus_versions WHERE source ? 'grouping'"
    followers = [name for (name,) in query(grouped) if name.startswith(f"{old}/")]
    names = {name: new + name.removeprefix(old) for name in (old, *followers)}
    _check("corpus", old, list(names.values()), "SELECT DISTINCT corpus FROM store.corpus_versions")
    statements = [
        "UPDATE store.corpora SET name = :new WHERE name = :old",
        *(
            f"UPDATE store.{table} SET corpus = :new WHERE corpus = :old"
            for table in ("deleted_texts", "draws", "sheets", "labels")
        ),
        "DELETE FROM store.attempts WHERE corpus = :new",
        "UPDATE store.attempts SET corpus = :new WHERE corpus = :old",
        """
        UPDATE store.corpus_versions SET corpus = :new,
            source = jsonb_set(source - 'named_after', '{name}', to_jsonb(CAST(:new AS text)), false)
        WHERE corpus = :old
        """,
    ]
    with transaction() as connection:
        for statement in statements:
            connection.execute(text(statement), [{"old": a, "new": b} for a, b in names.items()])


def rename_detector(old: str, new: str) -> None:
    names = (
        "SELECT detector FROM store.evaluations UNION SELECT name FROM store.students ORDER BY 1"
    )
    _check("detector", old, [new], names)
    sql = """
    WITH student AS (UPDATE store.students SET name = :new WHERE name = :old)
    UPDATE store.evaluations SET detector = :new WHERE detector = :old
    """
    query(sql, old=old, new=new)
