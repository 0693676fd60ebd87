"""Building, storing and exporting semantic frames."""

import json
from collections.abc import Sequence
from typing import Any

from ..core.errors import Unavailable, UserError, suggest_choices
from ..core.hashing import digest, text_seed
from ..corpora.nested import check_are_keys, text_at
from ..corpora.queries.versions import CorpusVersion, load_corpus
from ..frames import queries
from ..frames.frame import build_frame, lemma_of
from ..frames.parsing import Parser
from ..frames.request import FrameRequest
from ..frames.wordnet import synonym_sets
from ..models import spacy_pipelines
from ..models.lexicons import nrc
from ..report.exports import as_graphml, file_name
from ..runs import outputs
from ..runs.decorators import task
from ..runs.run import Run, run_id
from ..workspace import files
from ..workspace.progress import log, progress
from ..workspace.settings import Settings

_IMPLEMENTATION = 1
MOST_GROUPS = 50


@task("frame '{request.word}'")
def make_frames(version: CorpusVersion, request: FrameRequest, limit: int | None) -> Sequence[Any]:
    """Returns their rows of the view `frames`. Frames that are stored are not made again."""
    language, word = version.language, request.word.lower()
    resources = [spacy_pipelines.describe(language, needs="parser"), nrc.SHA256, _IMPLEMENTATION]
    senses = synonym_sets(language) if request.synonyms else None
    settings = request.model_dump(exclude={"corpus", "synonyms"})
    identity = digest([version.id, settings, limit, resources, senses is not None])
    if not queries.reuse_frames(identity):
        groups = _grouped_texts(version, request.by, limit)
        parser, networks = (
            Parser(language, request.max_distance, keep=word),
            {group: [] for group in groups},
        )
        with progress("Parsing", sum(map(len, groups.values()))) as advance:
            for group, texts in groups.items():
                for network in parser.networks(texts):
                    networks[group].append(network)
                    advance(1)
        if not (lemma := lemma_of(word, [n for group in networks.values() for n in group])):
            if limit:  # A study then goes on without this step.
                raise Unavailable(
                    f"None of {limit} texts of {version.corpus} holds the word '{word}'."
                )
            raise UserError(f"No text of {version.corpus} holds the word '{word}'.")
        made = [build_frame(g, networks[g], lemma, language, request, senses or {}) for g in groups]
        queries.store_frames(identity, version.id, request, made, senses is not None, run_id())
    return queries.frames_with(identity)


def _grouped_texts(
    version: CorpusVersion, by: str | None, limit: int | None
) -> dict[str, list[str]]:
    items = load_corpus(version).items
    records = [
        {"split": split} | json.loads(rest)
        for split, rest in items.select("split", "attributes").rows()
    ]
    groups: dict[str, list[str]] = {}
    for text, record in zip(items["text"], records, strict=True):
        if value := text_at(record, by) if by else "all":
            groups.setdefault(value, []).append(text)
    if not groups:
        known = sorted({name for record in records for name, value in record.items() if value})
        raise UserError(
            f"{version.corpus} has no attribute '{by}'. {suggest_choices(str(by), known)}"
        )
    check_are_keys(version.corpus, str(by), list(groups)[:MOST_GROUPS])
    if len(groups) > MOST_GROUPS:
        raise UserError(
            f"'{by}' has {len(groups):,} values, and the limit is {MOST_GROUPS} groups."
        )
    return {value: sorted(texts, key=text_seed)[:limit] for value, texts in sorted(groups.items())}


@task("export the frames")
def export_frames(rows: Sequence[Any], output: str | None, run: Run) -> None:
    settings = Settings()
    output = output or str("frames" if settings.pool else settings.folder("frames"))
    for row in rows:
        name = file_name(row.corpus, row.word, row.value, str(row.frame_id))
        nodes, edges = (queries.frame_part(row.frame_id, part) for part in ("nodes", "edges"))
        path = outputs.write_beside(f"{output}/{name}.graphml", "frame", as_graphml(nodes, edges))
        run.summary.add_file(path)
    log.info("Wrote the networks as GraphML to %s", files.destination(output))


def profiles(rows: Sequence[Any]) -> list[dict[str, str]]:
    """The z-scores, with a row for each group and scope."""
    table: dict[tuple[str, str], dict[str, str]] = {}
    for row in rows:
        for cell in queries.frame_part(row.frame_id, "emotions"):
            line = table.setdefault(
                (cell["scope"], row.value), {"group": row.value, "of": cell["scope"]}
            )
            line[cell["emotion"]] = f"{cell['z']:.1f}"
    return [table[key] for key in sorted(table)]
