"""Building and storing a word's frames for the groups of a stored corpus."""

import json
from collections.abc import Sequence
from typing import Any

from ..core.errors import Unavailable, UserError, suggest_choices
from ..core.hashing import digest, text_seed
from ..core.wording import count_of
from ..corpora.dotted_paths import check_are_keys, text_at
from ..corpora.queries.versions import CorpusVersion
from ..models import spacy_pipelines
from ..models.lexicons import nrc
from ..runs.run import current_run_id
from ..workspace.commercial_use import check_commercial_use
from ..workspace.progress import progress
from . import queries
from .frame import build_frame, lemma_of
from .parsing import Network, Parser
from .request import FrameSpec
from .wordnet import synonym_sets

_IMPLEMENTATION = 1
"""Raise it with any change that could change a frame, so that stored ones are made again."""
MAX_GROUPS = 50


def ensure_frames(version: CorpusVersion, request: FrameSpec, limit: int | None) -> Sequence[Any]:
    """Build and store the frames unless they are stored, and return their rows of the view `frames`.

    With `limit`, only a fixed random sample of that many texts of each group is used.
    """
    check_commercial_use("frame", [nrc.TERMS])
    language = version.language
    resources = [spacy_pipelines.describe(language, needs="parser"), nrc.SHA256, _IMPLEMENTATION]
    senses = synonym_sets(language) if request.synonyms else None
    uses_wordnet = senses is not None
    settings = request.model_dump(exclude={"corpus", "synonyms"})
    identity = digest([version.id, settings, limit, resources, uses_wordnet])
    if queries.reuse_frames(identity):
        return queries.frames_with_identity(identity)

    word = request.word.lower()
    texts_by_group = _group_texts(version, request.by, limit)
    networks_by_group = _parse_groups(Parser(language, request.max_distance, word), texts_by_group)
    lemma = lemma_of(word, [network for group in networks_by_group.values() for network in group])
    if not lemma:
        if limit:  # A study then goes on without this step.
            raise Unavailable(
                f"None of {count_of(limit, 'text')} of {version.corpus} holds the word '{word}'."
            )
        raise UserError(f"No text of {version.corpus} holds the word '{word}'.")
    frames = [
        build_frame(group, networks, lemma, language, request, senses or {})
        for group, networks in networks_by_group.items()
    ]
    queries.store_frames(identity, version.id, request, frames, uses_wordnet, current_run_id())
    return queries.frames_with_identity(identity)


def _group_texts(version: CorpusVersion, by: str | None, limit: int | None) -> dict[str, list[str]]:
    """Return the texts for each value of an attribute, shuffled in a fixed order and cut to `limit`."""
    groups: dict[str, list[str]] = {}
    attribute_names: set[str] = set()
    for text, split, attributes in queries.texts_with_attributes(version):
        record = {"split": split} | json.loads(attributes)
        group = text_at(record, by) if by else "all"
        if group:
            groups.setdefault(group, []).append(text)
        else:
            attribute_names.update(name for name, value in record.items() if value)
    if not groups:
        choices = suggest_choices(str(by), sorted(attribute_names))
        raise UserError(f"{version.corpus} has no attribute '{by}'. {choices}")
    check_are_keys(version.corpus, str(by), list(groups)[:MAX_GROUPS])
    if len(groups) > MAX_GROUPS:
        raise UserError(f"'{by}' has {len(groups):,} values, and the limit is {MAX_GROUPS} groups.")
    return {group: sorted(texts, key=text_seed)[:limit] for group, texts in sorted(groups.items())}


def _parse_groups(parser: Parser, texts_by_group: dict[str, list[str]]) -> dict[str, list[Network]]:
    networks: dict[str, list[Network]] = {group: [] for group in texts_by_group}
    with progress("Parsing", sum(map(len, texts_by_group.values()))) as advance:
        for group, texts in texts_by_group.items():
            for network in parser.networks(texts):
                networks[group].append(network)
                advance(1)
    return networks


def z_score_table(frame_rows: Sequence[Any]) -> list[dict[str, str]]:
    """Return the frames' emotion z-scores for display, with a row for each scope and group."""
    table: dict[tuple[str, str], dict[str, str]] = {}
    for frame in frame_rows:
        for cell in queries.frame_part(frame.frame_id, "emotions"):
            scope = cell["scope"]
            row = table.setdefault((scope, frame.value), {"group": frame.value, "of": scope})
            row[cell["emotion"]] = f"{cell['z']:.1f}"
    return [table[key] for key in sorted(table)]
