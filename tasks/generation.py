"""Corpora that a language model translates or writes."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ..core.corpus import NOT_ANNOTATED, Corpus, Task
from ..core.corpus_spec import Expected
from ..core.errors import UserError
from ..core.hashing import text_seed
from ..core.llm_specs import Synthesis, Translation
from ..core.progress import log
from ..core.specs import catalog_names
from ..db import corpora
from ..db.answers import store_attempts
from ..db.corpora import Version
from ..models.llm import synthesis, translation
from ..models.llm.detector import LlmSpec
from ..models.llm.translation import Attempt
from ..models.registry import detector_spec
from .chat import StoredChat
from .corpora import publish_corpus
from .runs import run_id, step


class NothingAccepted(UserError):
    """The gates rejected all that the model wrote."""


@dataclass(frozen=True)
class Generated:
    corpus: str
    wanted: int
    kept: int
    rejections: dict[str, int]

    def __str__(self) -> str:
        reasons = ", ".join(f"{count} {reason}" for reason, count in self.rejections.items())
        rejected = f" Rejected answers: {reasons} (see the view `rejections`)." if reasons else ""
        return f"{self.corpus}: kept {self.kept:,} of {self.wanted:,} texts.{rejected}"


def language_model(reference: str) -> LlmSpec:
    if not isinstance(spec := detector_spec(reference), LlmSpec):
        raise UserError(f"'{spec.name}' is not a language model.")
    return spec


def translation_name(spec: Translation, source: str) -> str:
    return spec.name or f"{source}-{spec.to}-{language_model(spec.model).name}"


@step
def translate_corpus(version: Version, spec: Translation, limit: int | None) -> Generated:
    """Keeps ids, labels, splits and attributes."""
    model, name = language_model(spec.model), translation_name(spec, version.corpus)
    if spec.to == version.language:
        raise UserError(
            f"{version.corpus} is in '{spec.to}' already. Choose another language with --to."
        )
    _check_name(name, "translation")
    source = corpora.load_corpus(version)
    # The same shuffle as a benchmark's sample, but within each split, so that there is one to train on.
    shuffled = source.items.with_columns(
        unlabelled=pl.Series((source.gold == NOT_ANNOTATED).all(axis=1)),
        seed=pl.col("item_id").map_elements(text_seed, pl.Int64),
    )
    place = pl.int_range(pl.len()).over("split", order_by=["unlabelled", "seed"])
    chosen = shuffled.filter(place < limit) if limit else source.items
    texts = dict(chosen.select("item_id", "text").rows())
    attempts = translation.translate(texts, version.language, spec, model, StoredChat(model))
    result = _recorded(name, len(texts), attempts)
    accepted = {attempt.subject: attempt.text for attempt in attempts if not attempt.rejection}
    kept = source.items["item_id"].is_in(list(accepted))
    translated = replace(
        source,
        name=name,
        task=replace(source.task, language=spec.to),
        items=source.items.filter(kept).with_columns(
            text=pl.col("item_id").replace_strict(accepted)
        ),
        gold=source.gold[kept.to_numpy()],
        credit=f"{source.credit}; translated by {model.model}".lstrip("; "),
        source={"translation": spec.model_dump(mode="json"), "model": model.identity()},
        is_sample=source.is_sample or len(texts) < version.texts,
    )
    publish_corpus(translated, Expected(texts=result.kept))
    return result


@step
def synthesize_corpus(spec: Synthesis, limit: int | None) -> Generated:
    model, cells = language_model(spec.model), len(spec.topics) * len(spec.emotions)
    _check_name(spec.name, "synthesis")
    asked = spec
    if limit and limit < cells * spec.per_cell:
        topics = spec.topics[: max(1, limit // len(spec.emotions))]
        per_cell = max(1, limit // (len(topics) * len(spec.emotions)))
        asked = spec.model_copy(update={"topics": topics, "per_cell": per_cell})
    attempts = synthesis.synthesize(asked, model, StoredChat(model))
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
        task=Task(spec.language, emotions),
        items=pl.DataFrame(items, schema_overrides={"split": pl.String}),
        gold=np.array([[e == emotion for e in emotions] for (_, emotion), _ in accepted], np.int8),
        label_origin="model",
        credit=f"Model-written and model-labelled, by {model.model}",
        source={"synthesis": spec.model_dump(mode="json"), "model": model.identity()},
        is_sample=asked != spec,
    )
    publish_corpus(corpus, Expected(texts=result.kept))
    return result


def _check_name(name: str, kind: str) -> None:
    known = corpora.current_version(name)
    if (known and kind not in known.source) or name in catalog_names("corpora"):
        raise UserError(f"'{name}' is the name of another corpus. Choose a new one with --name.")


def _recorded(name: str, wanted: int, attempts: Sequence[Attempt]) -> Generated:
    rows = [
        {"subject": a.subject, "answer_key": a.answer.key, "text": a.text, "rejection": a.rejection}
        for a in attempts
    ]
    store_attempts(name, rows, run_id())
    rejections = Counter(attempt.rejection for attempt in attempts if attempt.rejection)
    result = Generated(
        name, wanted, len(attempts) - rejections.total(), dict(rejections.most_common())
    )
    if not result.kept:
        raise NothingAccepted(f"{result} No corpus was made.")
    if result.kept < wanted:
        log.warning(
            "%s lacks %d texts for which no answer was good enough", name, wanted - result.kept
        )
    return result
