"""A corpus's health as a table and sentences, for the terminal and for the Prefect UI."""

from dataclasses import dataclass
from typing import Any

from ..core.wording import count_of, no_negatives_message
from ..corpora.queries.versions import CorpusVersion
from .queries.checks import emotions_without_negatives
from .queries.health import Health, corpus_health


@dataclass(frozen=True)
class HealthSummary:
    """What to display about a corpus: opening lines, a table of its labels, and further lines."""

    opening: list[str]
    labels: list[dict[str, Any]]
    facts: list[str]


def health_summary(version: CorpusVersion) -> HealthSummary:
    """Describe a corpus's size, label balance, duplicates and overlap between splits."""
    health = corpus_health(version.corpus)
    return HealthSummary(_opening(version), _label_table(health), _facts(version, health))


def _opening(version: CorpusVersion) -> list[str]:
    if not version.emotions:
        kind = "no labels"
    elif version.single_label:
        kind = "single-label"
    else:
        kind = "multi-label"
    origin = ", model-labelled" if version.label_origin == "model" else ""
    texts = count_of(version.texts, "text")
    lines = [f"{version.corpus}, version {version.version}: {texts}, {kind}{origin}"]
    if version.emotions:
        split = version.scored_split
        protocol = f"the {split} split" if split else "5-fold cross-validation"
        lines.append(f"Trained detectors are scored by {protocol}.")
    return lines


def _label_table(health: Health) -> list[dict[str, Any]]:
    columns = {
        "emotion": "emotion",
        "present": "present",
        "share": "share",
        "not annotated": "not_annotated",
    }
    if any(row.agreement is not None for row in health.labels):
        columns |= {
            "agreement": "agreement",
            "annotator F1": "annotator_f1",
            "Krippendorff's alpha": "krippendorff_alpha",
        }
    return [{title: getattr(row, name) for title, name in columns.items()} for row in health.labels]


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
        both = f"in both {overlap.split_a} and {overlap.split_b}"
        near = overlap.texts - overlap.exact_texts
        lines.append(f"Texts {both}: {overlap.exact_texts:,} exact, {near:,} near")
        if version.group_column:
            lines.append(f"Groups {both}: {overlap.groups:,}")
    lacking = emotions_without_negatives(version)
    if lacking:
        lines.append(f"It cannot be benchmarked. {no_negatives_message(lacking)}")
    if facts.nul_bytes_removed:
        lines.append(f"NUL bytes removed: {facts.nul_bytes_removed:,}")
    notes = {"Credit": version.credit, "Terms": version.terms}
    return lines + [f"{label}: {note}" for label, note in notes.items() if note]
