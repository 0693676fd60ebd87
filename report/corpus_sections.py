"""The sections on a corpus itself. Each yields nothing when it has no data."""

from collections.abc import Iterator

import polars as pl

from . import frame_figures
from .blocks import Figure, Frames, Section, frame_table, table

_MOST_FRAMES = 8


def semantic_frames(frames: Frames) -> Iterator[Section]:
    if not len(listed := frames["frames"]):
        return
    reach = max(3, *frames["frame_emotions"]["z"].abs()) * 1.15
    for (word, attribute), groups in listed.sort("word", "value").group_by(
        "word", "attribute", maintain_order=True
    ):
        flowers, networks = [], []
        for frame_id, value in groups.select("frame_id", "value").rows()[:_MOST_FRAMES]:
            for scope, title in (("text", "All words"), ("frame", f"The frame of '{word}'")):
                z_scores = dict(
                    frames["frame_emotions"]
                    .filter(frame_id=frame_id, scope=scope)
                    .select("emotion", "z")
                    .rows()
                )
                flowers.append(
                    (
                        scope,
                        Figure(
                            f"{title}: {value}", frame_figures.flower(z_scores, reach), small=True
                        ),
                    )
                )
            if len(frames["frame_edges"]) and len(
                edges := frames["frame_edges"].filter(frame_id=frame_id)
            ):
                drawn = frame_figures.network(
                    word, frames["frame_nodes"].filter(frame_id=frame_id), edges
                )
                networks.append(Figure(f"The strongest words around '{word}': {value}", drawn))
        columns = (
            "value",
            "texts",
            "texts_with_word",
            "nodes",
            "links",
            "negative_link_share",
            "positive_link_share",
            "used_wordnet",
        )
        about = (
            "A petal's length is a z-score against words drawn at random from the lexicon. Within the grey "
            "ring it could be chance; a filled petal is significantly above it."
        )
        figures = [
            figure for _, figure in sorted(flowers, key=lambda each: each[0] != "text")
        ] + networks
        yield Section(
            f"The frame of '{word}'{f' by {attribute}' if attribute else ''}",
            about,
            figures,
            frame_table("Frames", groups, *columns),
        )


def health(frames: Frames) -> Iterator[Section]:
    overall = frames["corpus_health"].drop("corpus").row(0, named=True)
    labels = frames["label_balance"].sort("emotion").drop("corpus")
    if len(agreement := frames["annotator_agreement"]):
        labels = labels.join(
            agreement.select("emotion", "annotator_f1", "krippendorff_alpha"), "emotion"
        )
    tables = [
        *table(
            "Texts",
            ["measure", "count"],
            [(name.replace("_", " "), n) for name, n in overall.items()],
        ),
        *frame_table("Labels", labels),
        *frame_table(
            "Texts shared between splits", frames["split_overlap"].select(pl.exclude("corpus"))
        ),
        *frame_table("Answers that were rejected", frames["rejections"]),
        *frame_table("Validation", frames["validations"]),
        *frame_table("Detectors that are held back", frames["held_back"]),
    ]
    yield Section("Health and validation", "What might make these numbers mislead.", tables=tables)


def provenance(frames: Frames) -> Iterator[Section]:
    corpus = frames["corpus"].row(0, named=True)
    origin = {"human": "Labelled by people.", "model": "Model-labelled."}.get(
        corpus["label_origin"]
    )
    facts = [
        f"Version {corpus['version']}, in '{corpus['language']}'.",
        origin,
        corpus["derived_from"] and f"Made from {corpus['derived_from']}.",
        corpus["credit"] and f"Credit: {corpus['credit']}.",
        corpus["terms"] and f"Terms: {corpus['terms']}.",
    ]
    yield Section(
        "Credits and provenance",
        " ".join(filter(None, facts)),
        tables=frame_table("Results", frames["provenance"]),
    )
