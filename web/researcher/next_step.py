"""Suggesting what to do next with a corpus."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Row

from ...core.wording import count_of
from ...corpora.queries.versions import CorpusVersion
from ...corpora.storing import lacks_new_labels
from . import queries


class NextStep(NamedTuple):
    """A suggestion, and the section of the corpus's page in which it is carried out."""

    section: str
    text: str


def is_unfinished(batch: Row[Any]) -> bool:
    """Return whether a row of `annotation_progress` has texts that its annotator may still get to."""
    if not batch.link:  # A sheet that came back with gaps is not sent again.
        return not batch.labelled
    return batch.link != "revoked" and batch.labelled + (batch.skipped or 0) < batch.texts


def is_adjudication(batch: Row[Any]) -> bool:
    """Return whether a batch is a review for the researcher, which is one that never had a link."""
    return batch.purpose == "review" and batch.times_issued == 0


def suggest_next_step(version: CorpusVersion, batches: Sequence[Row[Any]]) -> NextStep:
    """Return the first step of the two jobs that a corpus has yet to finish."""
    shares = queries.overall_shares(version.corpus)
    unfinished = [batch for batch in batches if is_unfinished(batch) and not is_adjudication(batch)]
    if shares:  # A sheet cannot be revoked, so measuring without it ends the wait for it.
        measured_at = shares[0].measured_at
        unfinished = [batch for batch in unfinished if batch.link or batch.drawn_at > measured_at]
    if any(batch.link == "not created" for batch in unfinished):
        return NextStep("progress", "Create the annotators' links, and send them")
    if any(batch.link == "expired" for batch in unfinished):
        return NextStep("progress", "Renew the links that have expired")

    has_added_labels = any(batch.labelled for batch in batches) or version.read_hash is not None
    if unfinished:
        missing = sum(batch.texts - batch.labelled - (batch.skipped or 0) for batch in unfinished)
        return NextStep("progress", f"Wait for the annotators: {count_of(missing, 'answer')} to go")
    if not has_added_labels and not version.labelled_texts:
        return NextStep("draw", "Draw texts to label")
    if not has_added_labels:
        if queries.is_benchmarked(version.corpus):
            return NextStep("report", "Open the report")
        return NextStep("benchmark", "Benchmark detectors")

    if shares and shares[0].is_current and not lacks_new_labels(version):
        if all(row.share is None for row in shares):
            return NextStep("draw", "Draw a random sample to label")
        return NextStep("report", "Open the report")
    disputed = queries.open_disputes(version).texts
    if disputed:
        return NextStep("progress", f"Adjudicate {count_of(disputed, 'text')}, or measure now")
    return NextStep("measure", "Measure the emotions")
