"""Stored specs that predate a field get the value that describes how their detector behaved.

A stored spec that lacks a field is read as having the field's default. For these fields the
default is not the earlier behaviour, so that behaviour is written down. Identities do not change.

The specs in `store.students` are left alone. They were all written after these fields existed, and
leave out only what is at its default.
"""

import json

from alembic import op

revision = "0012"
down_revision = "0011"

FLOAT32 = {"precision": "float32"}
FORMER_VALUES_BY_KIND = {
    "blend": {"kernel": "gaussian", "rare_ngrams": True},
    "checkpoint": FLOAT32,
    "fine-tuned": {"calibrate": False} | FLOAT32,
    "linear": {"calibrate": False, "rare_ngrams": True},
    "spacy-textcat": {"calibrate": False},
    "zero-shot": FLOAT32,
}


def as_jsonb(fields: dict) -> str:
    # A space after each colon keeps SQLAlchemy from reading a parameter there.
    return f"CAST('{json.dumps(fields)}' AS jsonb)"


def upgrade() -> None:
    # In `a || b` the values of b win, so a field that is already stored keeps its value.
    for kind, former_values in FORMER_VALUES_BY_KIND.items():
        op.execute(f"""
            UPDATE store.detectors SET spec = {as_jsonb(former_values)} || spec
            WHERE spec ->> 'kind' = '{kind}'
        """)
    # A server chooses its own precision, so only a local LLM's spec holds one.
    op.execute(f"""
        UPDATE store.detectors SET spec = {as_jsonb(FLOAT32)} || spec
        WHERE spec ->> 'kind' = 'llm' AND spec ->> 'runner' = 'local'
    """)
    op.execute(f"""
        UPDATE store.detectors
        SET spec = jsonb_set(spec, '{{encoder}}', {as_jsonb(FLOAT32)} || (spec -> 'encoder'))
        WHERE spec ->> 'kind' = 'linear' AND jsonb_typeof(spec -> 'encoder') = 'object'
    """)
    op.execute(f"""
        UPDATE store.detectors
        SET spec = jsonb_set(spec, '{{encoders}}', (
            SELECT jsonb_agg({as_jsonb(FLOAT32)} || encoder ORDER BY place)
            FROM jsonb_array_elements(spec -> 'encoders') WITH ORDINALITY AS listed (encoder, place)
        ))
        WHERE spec ->> 'kind' = 'blend' AND spec -> 'encoders' <> '[]'
    """)
