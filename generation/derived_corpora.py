"""Making and storing a translated or synthetic corpus, with a record of every attempt."""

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
from ..core.options import option
from ..core.wording import count_of
from ..corpora.queries import versions
from ..corpora.queries.contents import load_corpus
from ..corpora.queries.versions import CorpusVersion
from ..corpora.storing import store_corpus
from ..detection.queries.answers import store_attempts
from ..detection.stored_chat import StoredChat
from ..detection.terms import accept_terms, spec_terms
from ..models.llm.detector import LlmSpec
from ..models.terms import as_sentences
from ..runs.run import Run, current_run_id
from ..workspace.progress import log
from ..workspace.spec_files import catalog_names
from .request import Synthesis, Translation
from .result import Attempt, GenerationResult, NothingAccepted
from .synthesis import Cell, synthesize
from .translation import translate


def make_translated_corpus(
    version: CorpusVersion, spec: Translation, model: LlmSpec, limit: int | None, run: Run
) -> tuple[CorpusVersion, GenerationResult] | None:
    """Translate a corpus, and store the accepted texts with their ids, labels and attributes.

    With `limit`, only that many texts of each split are translated. Returns None in a dry run that
    lacks answers.
    """
    name = spec.corpus_name(version.corpus, model.name)
    model = _prepare_model(model, run)
    if spec.to == version.language:
        raise UserError(
            f"{version.corpus} is in '{spec.to}' already. "
            f"Choose another language with {option('to')}."
        )
    _check_name_is_free(name, "translation")
    source = load_corpus(version)
    items = _sample_each_split(source, limit) if limit else source.items
    texts = dict(items.select("item_id", "text").rows())
    attempts = translate(texts, version.language, spec, model, StoredChat(model, run))
    if attempts is None:
        return None
    result = _record_attempts(name, len(texts), attempts)

    accepted = {attempt.subject: attempt.text for attempt in attempts if not attempt.rejection}
    is_kept = source.items["item_id"].is_in(list(accepted))
    rows = source.items.filter(is_kept).with_columns(
        text=pl.col("item_id").replace_strict(accepted)
    )
    translated = replace(
        source,
        name=name,
        task=replace(source.task, language=spec.to),
        rows=ChunkedTable.from_frame(rows),
        gold=source.gold[is_kept.to_numpy()],
        credit=f"{source.credit}; translated by {model.model}".lstrip("; "),
        terms=as_sentences([source.terms, model.terms]) if model.terms else source.terms,
        source={"translation": spec.model_dump(mode="json"), "model": model.identity()},
        is_sample=source.is_sample or len(texts) < version.texts,
    )
    return store_corpus(translated, run.id), result


def _sample_each_split(corpus: Corpus, limit: int) -> pl.DataFrame:
    """Return up to `limit` items of each split, preferring labelled ones.

    The shuffle is that of a benchmark's sample, but within each split, so that the sample has a
    split to train on.
    """
    items = corpus.items.with_columns(
        unlabelled=pl.Series((corpus.gold == NOT_ANNOTATED).all(axis=1)),
        seed=pl.col("item_id").map_elements(text_seed, pl.Int64),
    )
    rank_in_split = pl.int_range(pl.len()).over("split", order_by=["unlabelled", "seed"])
    return items.filter(rank_in_split < limit)


def make_synthetic_corpus(
    spec: Synthesis, model: LlmSpec, limit: int | None, run: Run
) -> tuple[CorpusVersion, GenerationResult] | None:
    """Have a model write stories, and store the accepted ones under their intended emotions.

    With `limit`, only about that many are written. Returns None in a dry run that lacks answers.
    """
    model = _prepare_model(model, run)
    if model.only_translates:
        raise UserError(f"{model.name} only translates. It writes no stories.")
    _check_name_is_free(spec.name, "synthesis")
    limited = _shrink_grid(spec, limit)
    attempts = synthesize(limited, model, StoredChat(model, run))
    if attempts is None:
        return None
    wanted = len({cell for cell, _ in attempts}) * limited.per_cell
    result = _record_attempts(spec.name, wanted, [attempt for _, attempt in attempts])

    emotions = tuple(dict.fromkeys(emotion for (_, emotion), _ in attempts))
    accepted = [(cell, attempt) for cell, attempt in attempts if not attempt.rejection]
    gold = [[emotion == intended for emotion in emotions] for (_, intended), _ in accepted]
    corpus = Corpus(
        name=spec.name,
        task=DetectionTask(spec.language, emotions),
        rows=ChunkedTable.from_frame(_story_items(accepted)),
        gold=np.array(gold, np.int8),
        label_origin="model",
        credit=f"Model-written and model-labelled, by {model.model}",
        terms=model.terms,
        source={"synthesis": spec.model_dump(mode="json"), "model": model.identity()},
        is_sample=limited != spec,
    )
    return store_corpus(corpus, run.id), result


def _shrink_grid(spec: Synthesis, limit: int | None) -> Synthesis:
    """Return a request for about `limit` stories: all emotions, and fewer topics if need be."""
    emotion_count = len(spec.emotions)
    if not limit or limit >= len(spec.topics) * emotion_count * spec.per_cell:
        return spec
    topics = spec.topics[: max(1, limit // emotion_count)]
    per_cell = max(1, limit // (len(topics) * emotion_count))
    return spec.model_copy(update={"topics": topics, "per_cell": per_cell})


def _story_items(stories: Sequence[tuple[Cell, Attempt]]) -> pl.DataFrame:
    items = [
        {
            "item_id": attempt.subject,
            "text": attempt.text,
            "split": None,
            "attributes": json.dumps({"topic": topic, "intended": emotion}),
        }
        for (topic, emotion), attempt in stories
    ]
    return pl.DataFrame(items, schema_overrides={"split": pl.String})


def _prepare_model(model: LlmSpec, run: Run) -> LlmSpec:
    """Check that the run can use the model. In a dry run, return one that can be priced."""
    accept_terms(model.name, spec_terms(model), run)
    run.check_can_run(model)
    return model.for_a_dry_run() if run.is_dry_run else model


def _check_name_is_free(name: str, kind: str) -> None:
    """Refuse the name of a catalog corpus, or of a stored one that was not made in this way."""
    stored = versions.current_version(name)
    if (stored and kind not in stored.source) or name in catalog_names("corpora"):
        raise UserError(
            f"'{name}' is the name of another corpus. Choose a new one with {option('name')}."
        )


def _record_attempts(name: str, wanted: int, attempts: Sequence[Attempt]) -> GenerationResult:
    """Store the verdicts, and return their summary. Raise `NothingAccepted` if all are rejections."""
    rows = [
        {
            "subject": attempt.subject,
            "answer_key": attempt.answer.key,
            "text": attempt.text,
            "rejection": attempt.rejection,
        }
        for attempt in attempts
    ]
    store_attempts(name, rows, current_run_id())
    rejections = Counter(attempt.rejection for attempt in attempts if attempt.rejection)
    result = GenerationResult(
        corpus=name,
        wanted=wanted,
        kept=len(attempts) - rejections.total(),
        rejections=dict(rejections.most_common()),
    )
    if not result.kept:
        raise NothingAccepted(f"{result} No corpus was made.")
    if result.kept < wanted:
        missing = count_of(wanted - result.kept, "text")
        log.warning("%s lacks %s for which no answer was good enough", name, missing)
    return result
