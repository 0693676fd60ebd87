"""Renaming corpora and detectors. No identity includes a name, so nothing is recomputed."""

from sqlalchemy import text

from ..core.detections import BASELINES
from ..core.errors import UserError, suggest_choices
from ..core.specs import MAX_NAME_CHARACTERS, is_spec_file
from ..workspace.spec_files import catalog_names
from .connection import query, transaction


def clean_name(name: str) -> str:
    """Return a new name without surrounding white space, refusing one that is empty or too long."""
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME_CHARACTERS:
        raise UserError(f"A name has 1 to {MAX_NAME_CHARACTERS} characters.")
    return name


def check_corpus_name(name: str) -> None:
    """Refuse a name that commands would take for a built-in corpus or a spec file."""
    if name in catalog_names("corpora") or is_spec_file(name):
        raise UserError(f"'{name}' stands for a built-in corpus or a spec. Choose another name.")


def check_not_baseline(old: str, new: str) -> None:
    """Refuse to rename a baseline, or to give a baseline's name to another detector."""
    if old in BASELINES or new in BASELINES:
        raise UserError("The baselines keep their names.")


def _check_stored_names(kind: str, old: str, new_names: list[str], stored: list[str]) -> None:
    """Refuse an old name that is not stored, and a new name that is."""
    if old not in stored:
        raise UserError(f"No {kind} '{old}' is stored. {suggest_choices(old, stored)}")
    for name in new_names:
        if name in stored:
            raise UserError(f"There already is a {kind} '{name}'.")


def _names(sql: str) -> list[str]:
    return [name for (name,) in query(sql)]


def rename_corpus(old: str, new: str) -> None:
    """Rename a corpus and its groupings, which are named `CORPUS/GROUPING`."""
    grouped = _names("SELECT DISTINCT corpus FROM store.corpus_versions WHERE source ? 'grouping'")
    groupings = [name for name in grouped if name.startswith(f"{old}/")]
    renames = [{"old": name, "new": new + name.removeprefix(old)} for name in (old, *groupings)]
    stored = _names("SELECT DISTINCT corpus FROM store.corpus_versions")
    _check_stored_names("corpus", old, [rename["new"] for rename in renames], stored)
    statements = [
        "UPDATE store.corpora SET name = :new WHERE name = :old",
        *(
            f"UPDATE store.{table} SET corpus = :new WHERE corpus = :old"
            for table in ("deleted_texts", "codebooks", "draws", "sheets", "labels", "test_times")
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
            connection.execute(text(statement), renames)


def rename_detector(old: str, new: str) -> None:
    """Rename a detector in its evaluations on every corpus, and among the students."""
    stored = _names(
        "SELECT detector FROM store.evaluations UNION SELECT name FROM store.students ORDER BY 1"
    )
    _check_stored_names("detector", old, [new], stored)
    sql = """
    WITH student AS (UPDATE store.students SET name = :new WHERE name = :old)
    UPDATE store.evaluations SET detector = :new WHERE detector = :old
    """
    query(sql, old=old, new=new)
