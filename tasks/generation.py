"""Corpora that a language model translates or writes."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ..core.chunked import ChunkedTable
from ..core.corpus import Corpus, DetectionTask
from ..core.errors import UserError
from ..core.hashing import text_seed
from ..core.labels import NOT_ANNOTATED
from ..corpora.queries import versions
from ..corpora.queries.versions import CorpusVersion
from ..corpora.storing import store_corpus
from ..detection.queries.answers import store_attempts
from ..detection.stored_chat import StoredChat
from ..generation import synthesis, translation
from ..generation.request import Synthesis, Translation
from ..generation.result import GenerationResult, NothingAccepted
from ..generation.translation import Attempt
from ..models.llm.detector import LlmSpec
from ..runs.decorators import task
from ..runs.run import Run, run_id
from ..workspace.progress import log
from ..workspace.spec_files import catalog_names


@task("translate {version.corpus} with {model.name}")
def translate_corpus(
    version: CorpusVersion, spec: Translation, model: LlmSpec, limit: int | None, run: Run
) -> tuple[CorpusVersion, GenerationResult] | None:
    """Keeps ids, labels, splits and attributes. None in a dry run that lacks answers."""
    name, model = spec.corpus_name(version.corpus, model.name), _ready(model, run)
    if spec.to == version.language:
        raise UserError(
            f"{version.corpus} is in '{spec.to}' already. Choose another language with --to."
        )
    _check_name(name, "translation")
    source = versions.load_corpus(version)
    # The same shuffle as a benchmark's sample, but within each split, so that there is one to train on.
    shuffled = source.items.with_columns(
        unlabelled=pl.Series((source.gold == NOT_ANNOTATED).all(axis=1)),
        seed=pl.col("item_id").map_elements(text_seed, pl.Int64),
    )
    place = pl.int_range(pl.len()).over("split", order_by=["unlabelled", "seed"])
    chosen = shuffled.filter(place < limit) if limit else source.items
    texts = dict(chosen.select("item_id", "text").rows())
    attempts = translation.translate(texts, version.language, spec, model, StoredChat(model, run))
    if attempts is None:
        return None
    result = _recorded(name, len(texts), attempts)
    accepted = {attempt.subject: attempt.text for attempt in attempts if not attempt.rejection}
    kept = source.items["item_id"].is_in(list(accepted))
    translated = replace(
        source,
        name=name,
        task=replace(source.task, language=spec.to),
        rows=ChunkedTable.of(
            source.items.filter(kept).with_columns(text=pl.col("item_id").replace_strict(accepted))
        ),
        gold=source.gold[kept.to_numpy()],
        credit=f"{source.credit}; translated by {model.model}".lstrip("; "),
        source={"translation": spec.model_dump(mode="json"), "model": model.identity()},
        is_sample=source.is_sample or len(texts) < version.texts,
    )
    return store_corpus(translated, run.id), result


@task("write {spec.name} with {model.name}")
def synthesize_corpus(
    spec: Synthesis, model: LlmSpec, limit: int | None, run: Run
) -> tuple[CorpusVersion, GenerationResult] | None:
    """None in a dry run that lacks answers."""
    model = _ready(model, run)
    if model.runner == "seq2seq":
        raise UserError(f"{model.name} only translates. It writes no stories.")
    cells = len(spec.topics) * len(spec.emotions)
    _check_name(spec.name, "synthesis")
    asked = spec
    if limit and limit < cells * spec.per_cell:
        topics = spec.topics[: max(1, limit // len(spec.emotions))]
        per_cell = max(1, limit // (len(topics) * len(spec.emotions)))
        asked = spec.model_copy(update={"topics": topics, "per_cell": per_cell})
    if (attempts := synthesis.synthesize(asked, model, StoredChat(model, run))) is None:
        return None
    wanted = len({cell for cell, _ in attempts}) * asked.per_cell
    result = _recorded(spec.name, wanted, [attempt for _, attempt in attempts])
    accepted = [(cell, attempt) for cell, attempt in attempts if not attempt.rejection]
    emotions = tuple(dict.fromkeys(emotion for (_, emotion), _ in attempts))
    items = [
        {
            "item_id": attempt.subject,
            "text": attempt.text,
            "split": None,
            "attributes": json.dumps({"topic": topic, "intended": emotion}),
        }
        for (topic, emotion), attempt in accepted
    ]
    corpus = Corpus(
        name=spec.name,
        task=DetectionTask(spec.language, emotions),
        rows=ChunkedTable.of(pl.DataFrame(items, schema_overrides={"split": pl.String})),
        gold=np.array([[e == emotion for e in emotions] for (_, emotion), _ in accepted], np.int8),
        label_origin="model",
        credit=f"Model-written and model-labelled, by {model.model}",
        source={"synthesis": spec.model_dump(mode="json"), "model": model.identity()},
        is_sample=asked != spec,
    )
    return store_corpus(corpus, run.id), result


def _ready(model: LlmSpec, run: Run) -> LlmSpec:
    run.check_can_run(model)
    return model.for_a_dry_run() if run.is_dry else model


def _check_name(name: str, kind: str) -> None:
    known = versions.current_version(name)
    if (known and kind not in known.source) or name in catalog_names("corpora"):
        raise UserError(f"'{name}' is the name of another corpus. Choose a new one with --name.")


def _recorded(name: str, wanted: int, attempts: Sequence[Attempt]) -> GenerationResult:
    rows = [
        {"subject": a.subject, "answer_key": a.answer.key, "text": a.text, "rejection": a.rejection}
        for a in attempts
    ]
    store_attempts(name, rows, run_id())
    rejections = Counter(attempt.rejection for attempt in attempts if attempt.rejection)
    result = GenerationResult(
        name, wanted, len(attempts) - rejections.total(), dict(rejections.most_common())
    )
    if not result.kept:
        raise NothingAccepted(f"{result} No corpus was made.")
    if result.kept < wanted:
        log.warning(
            "%s lacks %d texts for which no answer was good enough", name, wanted - result.kept
        )
    return result
