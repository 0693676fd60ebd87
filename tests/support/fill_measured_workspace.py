"""Run by release 6890192 or a later one, with its documented API only: FOLDER."""

import csv
import sys
from pathlib import Path

from affectbench.deployments.server import connect

connect()

from affectbench import flows  # noqa: E402

folder = Path(sys.argv[1])


def fill(sheet, filled, flips=0):
    with (folder / sheet).open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    with (folder / filled).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(r | {"joy": len(r["text"]) % 2 ^ (n < flips)} for n, r in enumerate(rows))
    return str(folder / filled)


flows.ingest(str(folder / "posts.csv"), language="pt")
for sheet, size in (("first", 40), ("late", 20), ("twice", 10), ("twice", 10)):
    flows.sample("posts", size, str(folder / f"{sheet}.csv"), emotions=["joy"])
flows.add_labels(fill("first.csv", "ana.csv", flips=8), "posts", "ana", "human")
flows.add_labels(fill("first.csv", "ana-corrected.csv"), "posts", "ana", "human")
flows.add_labels(fill("first.csv", "bia.csv", flips=4), "posts", "bia", "human")
flows.sample("posts", 5, str(folder / "review.csv"), "review", detector="lexicon")
flows.add_labels(fill("review.csv", "reviewed.csv", flips=5), "posts", label_origin="human")
fill("late.csv", "late-filled.csv")
flows.measure("posts", "lexicon")

flows.ingest(str(folder / "authors.csv"), language="pt", more={"group_column": "who"})
flows.measure("authors", "lexicon", ["day:month"])

flows.ingest(str(folder / "damaged.csv"), language="en")
flows.ingest(str(folder / "unlabelled.csv"), language="pt")
flows.distill("lexicon", "unlabelled", "pupil")
flows.export("tfidf", str(folder / "exported"), trained_on="retweets")
for name, detector in (("pupil", "pupil"), ("export", str(folder / "exported"))):
    flows.predict(str(folder / "reviews.csv"), detector, str(folder / f"by-{name}.csv"))
flows.report(str(folder / "report"), ["posts"])
