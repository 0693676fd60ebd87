"""Random sequences of the commands that touch labels and files, against a simple model.

`make test ARGS="-k week_of_work --sequences 500"` runs many of them, and `--hypothesis-seed` others.
"""

import csv
import re
import shutil
from collections import defaultdict
from itertools import count

import pytest
from hypothesis import Phase, event, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from affectbench.core.errors import UserError, WouldDetachLabels
from affectbench.db.renaming import rename_corpus
from affectbench.deletion import procedure
from affectbench.deletion.request import DeletionRequest
from affectbench.runs.stopping import flush_to_prefect
from affectbench.workspace import files
from helpers import distinct_texts, read_rows, rows, unique, value, write_csv

ANNOTATORS = st.sampled_from(["ana", "bia", "caio"])
OUTPUTS = st.sampled_from(["a.csv", "b.csv", "notes.csv", "a-ana.csv"])
RANDOM = st.randoms(use_true_random=True)


class WeekOfWork(RuleBasedStateMachine):
    def __init__(self, flows):
        super().__init__()
        self.flows, self.name = flows, unique()
        self.folder = files.root() / self.name
        (self.folder / "feed").mkdir(parents=True)
        # New to the warehouse, but in the same order whenever hypothesis repeats a sequence.
        tag = distinct_texts(1, words=1)[0]
        self.words = (f"{tag} {word}" for word in distinct_texts(200, seed=0, words=1))
        self.numbers = count(100)
        self.users_files = {}
        """What each file of the user's must hold."""
        self.written = {}
        """The command that wrote each of the other files."""
        self.texts, self.deleted = set(), set()
        self.votes, self.reviews, self.added_sheets = {}, {}, {}

    def teardown(self):
        shutil.rmtree(self.folder)

    def save(self, path, records):
        write_csv(path, records)
        self.keep(path)

    def keep(self, path):
        self.users_files[path] = path.read_bytes()
        self.written.pop(path, None)

    def new_texts(self):
        """They differ by one word or one emoji, which reverses the emotion."""
        topic = next(self.words)
        return [
            {"text": form.format(topic)}
            for form in ("gostei {}", "não gostei {}", "{} 😍", "{} 😡")
        ]

    def feed(self):
        return {row["text"] for path in self.folder.glob("feed/*.csv") for row in read_rows(path)}

    def ingest(self, **options):
        self.flows.ingest(f"{self.folder}/feed/*.csv", self.name, "pt", **options)
        self.texts = self.feed() - self.deleted

    def add(self, path, annotator, **options):
        added = self.flows.add_labels(str(path), self.name, annotator, "human", **options)
        said, labelled = " ".join(added.messages), [r for r in read_rows(path) if r["joy"]]
        gone = {row["text"] for row in labelled} - self.texts - self.deleted
        assert (f"The other {len(gone)} were edited or removed" in said) == bool(gone), said
        return said

    def write_with(self, command, path, write):
        """Only its own unchanged file may be replaced. Returns whether it wrote."""
        if path.exists() and self.written.get(path) != command:
            with pytest.raises(UserError, match="did not write it"):
                write()
            event(f"{command} refused")
            return False
        write()
        self.written[path] = command
        return True

    def sheets(self):
        return sorted(path for path, command in self.written.items() if command == "sample")

    @initialize(random=RANDOM)
    def start(self, random):
        for day in (1, 2):
            self.save(self.folder / f"feed/{day}.csv", self.new_texts() + self.new_texts())
        self.save(self.folder / "notes.csv", [{"text": "as minhas anotações"}])
        self.ingest()
        self.sample("a.csv", 8)
        self.fill(random, "ana", in_place=False)

    @rule(random=RANDOM, confirms=st.booleans())
    def change_the_source(self, random, confirms):
        path = random.choice(sorted(self.folder.glob("feed/*.csv")))
        records = random.sample(read_rows(path), len(read_rows(path)))
        edited = [{"text": row["text"] + " não"} for row in records[: random.randint(0, 2)]]
        self.save(path, [*self.new_texts(), *edited, *records[random.randint(len(edited), 3) :]])
        labelled = {text for text, _ in self.votes} | {*self.reviews}
        if lost := labelled & self.texts - self.feed():
            with pytest.raises(WouldDetachLabels, match=f"the labels of {len(lost)} of its"):
                self.ingest()
            event("detaching refused")
        if confirms or not lost:
            self.ingest(detach_labels=bool(lost))

    @rule()
    def a_file_arrives_unread(self):
        self.save(self.folder / f"feed/{next(self.numbers)}.csv", self.new_texts())

    @rule(output=OUTPUTS, size=st.integers(2, 8))
    def sample(self, output, size):
        path = self.folder / output
        try:
            self.write_with(
                "sample",
                path,
                lambda: self.flows.sample(self.name, size, str(path), emotions=["joy"], seed=0),
            )
        except UserError as error:
            assert "no text left" in str(error)

    @precondition(lambda self: self.sheets())
    @rule(random=RANDOM, annotator=ANNOTATORS, in_place=st.booleans())
    def fill(self, random, annotator, in_place):
        sheet = random.choice(self.sheets())
        path = sheet if in_place else sheet.with_stem(f"{sheet.stem}-{annotator}")
        filled = [
            row | {"joy": self.votes.setdefault((row["text"], annotator), random.randint(0, 1))}
            for row in read_rows(sheet)
        ]
        self.save(path, random.sample(filled, len(filled)))
        self.add(path, annotator, review=False)
        self.added_sheets[path] = annotator

    @precondition(lambda self: self.votes)
    @rule(random=RANDOM)
    def correct(self, random):
        _, annotator = random.choice(sorted(self.votes))
        own = sorted(text for text, by in self.votes if by == annotator)
        chosen = random.sample(own, random.randint(1, len(own)))
        for text in chosen:
            self.votes[text, annotator] ^= 1
        path = self.folder / f"corrections-{next(self.numbers)}.csv"
        self.save(path, [{"text": text, "joy": self.votes[text, annotator]} for text in chosen])
        try:
            self.add(path, annotator, review=False)
        except UserError as error:
            assert "--undo-corrections" in str(error)
            self.add(path, annotator, review=False, undo_corrections=True)
        self.added_sheets[path] = annotator

    @precondition(lambda self: self.added_sheets)
    @rule(random=RANDOM)
    def save_an_old_sheet_again(self, random):
        path, annotator = random.choice(sorted(self.added_sheets.items()))
        records = read_rows(path)
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, records[0], quoting=random.choice([0, 1]))
            writer.writeheader()
            writer.writerows(records)
        self.keep(path)
        self.add(path, annotator, review=False)

    @precondition(lambda self: self.disputed())
    @rule(random=RANDOM, annotator=ANNOTATORS)
    def review(self, random, annotator):
        path, disputed = self.folder / f"review-{next(self.numbers)}.csv", self.disputed()
        self.flows.sample(self.name, len(disputed), str(path), "review", seed=0)
        assert {row["text"] for row in read_rows(path)} == disputed
        self.reviews |= {text: random.randint(0, 1) for text in sorted(disputed)}
        self.save(path, [row | {"joy": self.reviews[row["text"]]} for row in read_rows(path)])
        assert "It is a review" in self.add(path, annotator)
        event("reviewed")

    def disputed(self):
        split = {text for text, votes in self.ballots().items() if len({*votes}) > 1}
        return split - self.reviews.keys()

    @rule(output=OUTPUTS)
    def predict(self, output):
        path, source = self.folder / output, str(min(self.folder.glob("feed/*.csv")))
        self.write_with(
            "predict", path, lambda: self.flows.predict(source, "lexicon", str(path), language="pt")
        )

    @rule()
    def report(self):
        self.flows.report(str(self.folder / "report"), [self.name], texts=False)
        export = min((self.folder / "report/report-exports").glob("0*"))
        self.keep(shutil.copyfile(export, export.with_name(f"2027-01-02-figure{export.suffix}")))

    @rule()
    def rename(self):
        rename_corpus(self.name, new := unique())
        self.name = new

    @precondition(lambda self: len(self.texts) > 8)
    @rule(random=RANDOM)
    def delete(self, random):
        text, listings = random.choice(sorted(self.texts)), []
        sql = "SELECT min(item_id) FROM corpus_texts WHERE (corpus, text) = (:c, :t)"
        request = DeletionRequest(
            kind="texts", name=self.name, ids=(value(sql, c=self.name, t=text),)
        )
        before = {path: read_rows(path) for path in self.users_files if "report" not in str(path)}
        flush_to_prefect()
        procedure.delete(request, listings.append)

        gone = set(re.findall(r"(?m)^Id \S+: (.*)", "\n".join(listings[0].deleted)))
        assert text in gone and not gone & self.texts - {text}
        self.deleted |= gone
        self.texts -= gone
        self.votes = {key: vote for key, vote in self.votes.items() if key[0] not in gone}
        self.reviews = {key: vote for key, vote in self.reviews.items() if key not in gone}
        for path, records in before.items():
            if (rest := [row for row in records if row["text"] not in gone]) == records:
                continue
            assert (read_rows(path) if path.exists() else []) == rest
            event("rows removed from a file")
            if rest:
                self.keep(path)
            else:
                del self.users_files[path]
                self.added_sheets.pop(path, None)
        self.written = {path: command for path, command in self.written.items() if path.exists()}
        assert not any(row["text"] in gone for path in self.written for row in read_rows(path))

    def ballots(self):
        found = defaultdict(list)
        for (text, _), vote in self.votes.items():
            found[text] += [vote] * (text in self.texts)
        return {text: votes for text, votes in found.items() if votes}

    @invariant()
    def each_label_is_on_its_own_text_or_shown_as_detached(self):
        sql = "SELECT * FROM added_labels WHERE corpus = :c AND is_current"
        stored = rows(sql, c=self.name)
        assert {(r.text, r.annotator): r.present for r in stored if not r.is_review} == self.votes
        assert {r.text: r.present for r in stored if r.is_review} == self.reviews
        assert all(r.is_detached == (r.text not in self.texts) for r in stored)

        means = {text: sum(votes) / len(votes) for text, votes in self.ballots().items()}
        expected = {text: mean > 0.5 for text, mean in means.items() if mean != 0.5}
        expected |= {text: vote for text, vote in self.reviews.items() if text in self.texts}
        joined = "JOIN corpus_texts USING (corpus, item_id) WHERE corpus = :c"
        assert (
            dict(rows(f"SELECT text, present FROM gold_labels {joined}", c=self.name)) == expected
        )
        votes = rows(f"SELECT text, annotator, present FROM votes {joined}", c=self.name)
        assert {(r.text, r.annotator): r.present for r in votes} == {
            key: vote for key, vote in self.votes.items() if key[0] in self.texts
        }

    @invariant()
    def the_users_files_are_unchanged(self):
        assert {path: path.read_bytes() for path in self.users_files} == self.users_files


def test_a_week_of_work_loses_no_label_and_no_file(flows, request):
    sequences = request.config.getoption("--sequences")
    is_seeded = request.config.getoption("--hypothesis-seed")
    # Shrinking would repeat whole sequences of flows for minutes. The failing one is printed as it is.
    options = settings(
        max_examples=sequences,
        derandomize=not is_seeded,
        stateful_step_count=12,
        phases=[Phase.generate],
    )
    run_state_machine_as_test(lambda: WeekOfWork(flows), settings=options)
