"""The LLM answers that schema 0001 stored take the form of later ones.

Those answers are the rows without a server. They differ in two ways:

- A reply that came as a list of parts was stored as Python prints that list. It is split into its
  text and its reasoning.
- The key of an answer from a model in a local file or folder was a hash of that path too. Later
  keys leave the path out, so these answers get new keys.
"""

import ast
import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

Identity = dict[str, Any]
"""What schema 0001 hashed with a request: model, runner, max_model_len, server_arguments, weights."""

ANSWERS_PER_BATCH = 5000
# Local weights are known by a SHA-256, and those of the hub by a commit, which is shorter.
RECORDED_IDENTITIES = """
    SELECT DISTINCT identity FROM (
        SELECT jsonb_build_object(
            'model', spec -> 'model',
            'runner', spec -> 'runner',
            'max_model_len', spec -> 'max_model_len',
            'server_arguments', spec -> 'server_arguments',
            'weights', spec -> 'resources' -> 'weights'
        ) AS identity
        FROM store.detectors WHERE spec ->> 'kind' = 'llm'
        UNION ALL
        SELECT source -> 'model' FROM store.corpus_versions
        WHERE source ? 'translation' OR source ? 'synthesis'
    ) AS recorded
    WHERE identity ->> 'model' = :model AND identity ->> 'runner' <> 'endpoint'
      AND identity ->> 'weights' ~ '^[0-9a-f]{64}$'
"""


def upgrade() -> None:
    connection = op.get_bind()
    split_printed_parts(connection)
    drop_paths_from_keys(connection)


def split_printed_parts(connection: sa.Connection) -> None:
    candidates = sa.text("""
        SELECT key, text FROM store.answers
        WHERE server IS NULL AND finish_reason = 'stop' AND starts_with(text, '[{''')
    """)
    changes = []
    for key, printed in connection.execute(candidates).all():
        parts = parse_parts(printed)
        if parts:
            text, thinking = split_parts(parts)
            changes.append({"key": key, "text": storable(text), "thinking": storable(thinking)})
    update = sa.text("""
        UPDATE store.answers
        SET text = :text, reasoning = nullif(concat_ws(E'\\n', nullif(:thinking, ''), reasoning), '')
        WHERE key = :key
    """)
    if changes:
        connection.execute(update, changes)


def parse_parts(printed: str) -> list[dict[str, Any]] | None:
    """Return the parts of a message, or None if the text is not a printed list of them."""
    try:
        parts = ast.literal_eval(printed)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    if isinstance(parts, list) and all(isinstance(part, dict) and "type" in part for part in parts):
        return parts
    return None


def split_parts(content: Any) -> tuple[str, str]:
    """Return the text and the thinking in a message's content."""
    texts = []
    thoughts = []
    for part in filter(None, content if isinstance(content, list) else [content]):
        if not isinstance(part, dict):
            texts.append(str(part))
        elif part.get("type", "text") in ("text", "output_text") and not part.get("thought"):
            texts.append(str(part["text"] or "") if "text" in part else json.dumps(part))
        else:
            inner = part.get("thinking") or part.get("reasoning") or part.get("text")
            thoughts.append(split_parts(inner)[0])
    return "".join(texts), "".join(thoughts)


def storable(text: str) -> str:
    """Remove NULs and replace lone surrogates. Printing the list had escaped both."""
    return text.replace("\0", "").encode(errors="replace").decode()


def drop_paths_from_keys(connection: sa.Connection) -> None:
    op.execute("CREATE TEMPORARY TABLE new_keys (old bytea PRIMARY KEY, new bytea UNIQUE)")
    models = sa.text("SELECT DISTINCT model FROM store.answers WHERE server IS NULL")
    for model in connection.scalars(models).all():
        recorded = connection.scalars(sa.text(RECORDED_IDENTITIES), {"model": model}).all()
        if not collect_new_keys(connection, model, list(recorded)):
            collect_new_keys(connection, model, default_identities(model))
    # Where the same weights have answered under two paths, one answer is enough to be found.
    op.execute("""
        DELETE FROM new_keys USING store.answers WHERE key = new;
        UPDATE store.answers SET key = new FROM new_keys WHERE key = old;
        UPDATE store.predictions SET answer_key = new FROM new_keys WHERE answer_key = old;
        UPDATE store.attempts SET answer_key = new FROM new_keys WHERE answer_key = old;
        DROP TABLE new_keys;
    """)


def collect_new_keys(connection: sa.Connection, model: str, identities: list[Identity]) -> bool:
    """Put into `new_keys` each answer whose key one of the identities reproduces.

    Returns whether that accounts for all of the model's answers.
    """
    if not identities:
        return False
    insert = sa.text("INSERT INTO new_keys VALUES (:old, :new) ON CONFLICT DO NOTHING")
    unmatched = 0
    for answers in batches_of_answers(connection, model):
        pairs = []
        for key, prompt, parameters in answers:
            request = parameters | {"prompt": prompt}
            for identity in identities:
                if answer_key(identity, request) == key:
                    new_key = answer_key(identity | {"model": None}, request)
                    pairs.append({"old": key, "new": new_key})
                    break
            else:
                unmatched += 1
        if pairs:
            connection.execute(insert, pairs)
    return not unmatched


def batches_of_answers(connection: sa.Connection, model: str) -> Iterator[list[Any]]:
    select = sa.text("""
        SELECT key, prompt, parameters FROM store.answers
        WHERE server IS NULL AND model = :model AND key > :after ORDER BY key LIMIT :size
    """)
    after = b""
    while True:
        values = {"model": model, "after": after, "size": ANSWERS_PER_BATCH}
        answers = list(connection.execute(select, values))
        if not answers:
            return
        yield answers
        after = answers[-1].key


def default_identities(model: str) -> list[Identity]:
    """Return the identities of the model at this path under the default settings, if it is there.

    A translation or a synthesis that was interrupted has stored answers, but no identity.
    """
    settings = {"model": model, "max_model_len": 8192, "server_arguments": []}
    with suppress(OSError, RuntimeError):
        path = Path(model).expanduser()
        if path.is_file():
            return [settings | {"runner": "llama.cpp", "weights": file_digest(path)}]
        if (path / "config.json").is_file():
            settings["weights"] = folder_digest(path)
            return [settings | {"runner": runner} for runner in ("local", "vllm")]
    return []


def answer_key(identity: Identity, request: dict[str, Any]) -> bytes:
    return bytes.fromhex(digest([identity, request])[:32])


# A released migration is never edited, so it keeps its own copy of the hashes in `core/hashing.py`.
def digest(value: object) -> str:
    canonical = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_digest(folder: Path) -> str:
    digests = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in name.parts):
            digests[name.as_posix()] = file_digest(path)
    return digest(digests)
