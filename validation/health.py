"""A corpus's health in words and cells, for the terminal and for the Prefect UI."""

from dataclasses import dataclass
from typing import Any

from ..core.wording import without_negatives
from ..corpora.queries.versions import CorpusVersion
from .queries.checks import emotions_without_negatives
from .queries.health import Health, corpus_health


@dataclass(frozen=True)
class HealthSummary:
    opening: list[str]
    labels: list[dict[str, Any]]
    facts: list[str]


def health_summary(version: CorpusVersion) -> HealthSummary:
    health = corpus_health(version.corpus)
    kind = "single-label" if version.single_label else "multi-label"
    kind = kind if version.emotions else "no labels"
    origin = ", model-labelled" if version.label_origin == "model" else ""
    opening = [
        f"{version.corpus}, version {version.version}: {version.texts:,} texts, {kind}{origin}"
    ]
    if version.emotions:
        split = version.scored_split
        how = f"the {split} split" if split else "5-fold cross-validation"
        opening.append(f"Trained detectors are scored by {how}.")
    return HealthSummary(opening, _labels(health), _facts(version, health))


def _labels(health: Health) -> list[dict[str, Any]]:
    shown = {"emotion": "emotion", "present": "present", "share": "share"}
    shown["not annotated"] = "not_annotated"
    if any(row.agreement is not None for row in health.labels):
        shown |= {"agreement": "agreement", "annotator F1": "annotator_f1"}
        shown["Krippendorff's alpha"] = "krippendorff_alpha"
    return [{title: getattr(row, name) for title, name in shown.items()} for row in health.labels]


def _facts(version: CorpusVersion, health: Health) -> list[str]:
    facts = health.overall
    by = f" of near-duplicates and of '{version.group_column}'" if version.group_column else ""
    lines = [
        f"Words in a text: {facts.min_words} to {facts.max_words}, median {facts.median_words}",
        f"Duplicates: {facts.duplicates:,} exact, {facts.near_duplicates:,} near",
        f"Groups{by}: {facts.groups:,}, the largest with {facts.largest_group:,} of the texts",
        f"Texts with conflicting labels: {facts.conflicting_texts:,}",
    ]
    for overlap in health.overlaps:
        both, near = (
            f"in both {overlap.split_a} and {overlap.split_b}",
            overlap.texts - overlap.exact_texts,
        )
        lines.append(f"Texts {both}: {overlap.exact_texts:,} exact, {near:,} near")
        if version.group_column:
            lines.append(f"Groups {both}: {overlap.groups:,}")
    if lacking := emotions_without_negatives(version):
        lines.append(f"It cannot be benchmarked. {without_negatives(lacking)}")
    if facts.nul_bytes_removed:
        lines.append(f"NUL bytes removed: {facts.nul_bytes_removed:,}")
    notes = {"Credit": version.credit, "Terms": version.terms}
    return lines + [f"{label}: {note}" for label, note in notes.items() if note]
