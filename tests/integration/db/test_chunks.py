"""What is stored, scored and measured does not depend on where the chunks end."""

import random

import numpy as np
import polars as pl
import pytest

from affectbench.annotation.queries import draws, labels
from affectbench.annotation.queries.population import load_population
from affectbench.annotation.request import SampleRequest
from affectbench.annotation.sheets.records import ReturnedSheet
from affectbench.benchmarking import leaderboards
from affectbench.core.detections import Detections
from affectbench.core.hashing import text_digest
from affectbench.corpora.building.build import build_corpus
from affectbench.corpora.queries.contents import training_examples
from affectbench.corpora.storing import store_corpus, store_with_new_labels
from affectbench.db.connection import query
from affectbench.detection.queries import detectors, evaluations, predictions
from affectbench.measurement.pipeline import run_measurement
from affectbench.measurement.refreshing import plan_breakdowns
from affectbench.measurement.request import MeasureRequest
from helpers import file_spec, tiny_chunks, unique
from messy_files import EMOTIONS, messy_records, write_records

CHUNK, COUNT = 11, 89  # Without the deleted text, the last chunk is full.


def table(name, key, ids, leaving=()):
    found = query(f"SELECT * FROM store.{name} WHERE {key} = ANY (:ids)", ids=ids)
    own = ({k: v for k, v in row._mapping.items() if k not in (key, *leaving)} for row in found)
    return sorted(map(str, own))


def ingested(path, name, single_label):
    """A third has no labels, and one text was deleted before."""
    chance = random.Random(0)
    texts = [record["text"] for record in messy_records(chance, COUNT)]
    choices = EMOTIONS if single_label else [*EMOTIONS, "joy|fear"]
    rows = [
        {"text": text, "label": chance.choice(choices) if at % 3 else "", "author": f"a{at % 70}"}
        | {"date": f"{1 + at % 28}/{1 + at // 25}/2024 10:{at % 60:02}" if at % 11 else ""}
        for at, text in enumerate(texts)
    ]
    write_records(path, rows)
    deleted = bytes.fromhex(text_digest(texts[50]))
    query("INSERT INTO store.deleted_texts VALUES (:name, :digest)", name=name, digest=deleted)
    return store_corpus(build_corpus(file_spec(path, name, group_column="author")), None)


def with_a_drawn_sheet(version):
    ids = np.array(list(dict.fromkeys(load_population(version).text_ids.tolist())))
    drawn = pl.DataFrame({"text_id": ids[::2], "item_id": "", "text": "", "chance": 0.5})
    raised = pl.DataFrame({"text_id": ids, "added": np.resize([0.4, 0.5, 0.6], len(ids))})
    request = SampleRequest(
        corpus=version.corpus, size=len(drawn), output="sheet.csv", emotions=EMOTIONS
    )
    new = draws.NewRound(
        version.corpus,
        request,
        [draws.NewSheet("sheet.csv", None, drawn)],
        (),
        raised,
        codebook=None,
    )
    with draws.storing_round(new, [], None):
        pass
    votes = pl.concat(
        drawn.with_row_index().select(
            "text_id",
            annotator=pl.lit("ana"),
            emotion=pl.lit(emotion),
            present=pl.col("index") % 3 == at,
        )
        for at, emotion in enumerate(EMOTIONS)
    )
    answered = {draw.id: draw.text_ids for draw in draws.load_draws(version.corpus)}
    sheet = ReturnedSheet("sheet.csv", unique(), "human", is_review=False)
    labels.store_sheet(
        version.corpus, sheet, votes.with_columns(is_repeat=False, codebook_id=None), answered, None
    )
    return store_with_new_labels(version, None)


def evaluated(version, noise, guesses=False):
    spec = {"kind": "made-up", "emotions": version.emotions, "salt": unique()}
    detector_id, _ = detectors.register_detector(spec, guesses=guesses)
    declared, sample = evaluations.Declarations(), version.selection()
    made = evaluations.find_or_create_evaluation(
        version.id, unique(), detector_id, sample, declared, None
    )
    population = load_population(version)
    ids = np.unique(population.text_ids).tolist()
    gold = population.labels.collect().to_numpy()[
        list(map(population.text_ids.tolist().index, ids))
    ]
    scores = (gold == 1) * (1 - noise) + noise * np.random.default_rng(0).random(gold.shape)
    predictions.store_batch(made, ids, Detections(scores, scores > 0.5), 1, None)
    return made


def everything(folder, single_label):
    name = unique()
    version = with_a_drawn_sheet(ingested(folder / "posts.csv", name, single_label))
    assert (version.texts, version.single_label) == (COUNT - 1, single_label)
    made = [evaluated(version, 0.55), evaluated(version, 0.51), evaluated(version, 1, guesses=True)]
    leaderboards.publish(version, scored := [each.id for each in made])
    request = MeasureRequest(corpus=name, by=("date:month", "author"), random_labels=single_label)
    plan = plan_breakdowns(request, version)
    measured = run_measurement(request, version, made[0], plan, None).measurement_ids
    examples = training_examples(version, without_fold=1)
    return {
        "hashes": (version.content_hash, version.training_hash, version.folds_hash),
        "examples": (examples.texts, examples.gold.tolist(), examples.group_keys),
        "items": table("items", "version_id", [version.id], ["item_key"]),
        "votes": table("version_votes", "version_id", [version.id]),
        "scores": table("scores", "evaluation_id", scored),
        "confusion": table("confusion_counts", "evaluation_id", scored) or not single_label,
        "differences": table("differences", "evaluation_a", scored, ["evaluation_b"]),
        "shares": table("shares", "measurement_id", measured),
        "tests": table("share_tests", "measurement_id", measured),
    }


@pytest.mark.parametrize("single_label", [False, True])
def test_tiny_chunks_store_the_same_items_scores_and_shares(tmp_path, single_label):
    whole = everything(tmp_path, single_label)
    with tiny_chunks(CHUNK):
        assert everything(tmp_path, single_label) == whole
    assert all(whole.values())
