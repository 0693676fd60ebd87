"""Reading only what was added to a corpus's files gives what reading them whole gives."""

import csv
import gzip
import io
import json
import random
from collections import Counter

import polars as pl
import pytest

from affectbench.core.errors import UserError
from affectbench.core.hashing import text_digest
from affectbench.corpora.building import additions
from affectbench.corpora.building.additions import Additions, Unchanged, read_changes, read_whole
from affectbench.corpora.building.build import build_corpus
from affectbench.corpora.spec import CorpusSpec

SAME_FIELDS = ("name", "task", "source", "encodings", "group_column", "votes", "deleted_when_raw")


def spec_of(*paths, **options):
    return CorpusSpec(name="posts", language="pt", files=list(map(str, paths)), **options)


class Stored:
    """A corpus as a warehouse keeps it from one reading to the next."""

    def __init__(self, spec, deleted=()):
        self.deleted = deleted
        self.corpus, record = read_whole(spec, (), None, deleted)
        self.record = json.loads(json.dumps(record))

    def changes(self, spec):
        ids = {
            item_id
            for item_id, text in self.corpus.items.select("item_id", "text").rows()
            if text_digest(text) not in self.deleted
        }

        def has_any_id(new_ids):
            return not ids.isdisjoint(new_ids)

        return read_changes(spec, self.record, (), self.corpus.encodings, self.deleted, has_any_id)

    def update(self, spec):
        """Read the changes, check them against a whole read, and return their kind."""
        changes = self.changes(spec)
        try:
            whole, record = read_whole(spec, (), self.corpus.encodings, self.deleted)
        except UserError:
            assert changes is None
            return "refused"
        if isinstance(changes, Unchanged):
            assert whole.content_hash() == self.corpus.content_hash()
        elif changes:
            added = changes.corpus
            assert self.corpus.items.rows() + added.items.rows() == whole.items.rows()
            assert added.gold.shape == (len(added.rows), 0)
            assert (
                self.corpus.nul_bytes_removed + added.nul_bytes_removed == whole.nul_bytes_removed
            )
            for name in SAME_FIELDS:
                assert getattr(added, name) == getattr(whole, name)
            record = changes.record
        self.corpus, self.record = whole, json.loads(json.dumps(record))
        return type(changes).__name__ if changes else "whole"


def append(path, content):
    with path.open("ab") as file:
        file.write(content if isinstance(content, bytes) else content.encode())


class Writer:
    """Writes the files of one corpus in a random style, with a random share of oddities."""

    ODD_TEXTS = ("", "[deleted]", "a &amp; b", 'she said "no"', '"yes', "two\nlines", "a\0b", "NA")
    ODD_LINES = (
        "",
        ",,",
        "text",
        '"',
        "7",
        "id,text,author",
        "a\rb",
        "{}",
        '{"text": "a", "n": 1}',
    )

    def __init__(self, rng, folder, mess):
        self.rng, self.folder, self.mess = rng, folder, mess
        self.suffix = rng.choice(["csv", "csv", "tsv", "jsonl", "txt"])
        self.ending = rng.choice(["\n", "\r\n"])
        self.encoding = rng.choice(["utf-8", "utf-8", "cp1252", "utf-16-le"])
        self.has_mark = self.encoding == "utf-16-le" or (self.encoding == "utf-8" and self.odd(0.3))
        self.ends_last_line = self.odd(0.6)
        self.quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        self.columns = rng.choice([["id", "text", "author"], ["text", "author", "note"]])
        self.id_suffix = ".0" if self.odd(0.1) else ""
        self.count = 0
        self.paths = []

    def odd(self, share=None):
        return self.rng.random() < (self.mess if share is None else share)

    def line(self, cells):
        if self.suffix == "jsonl":
            pairs = zip(self.columns, cells, strict=True)
            return json.dumps({key: cell for key, cell in pairs if cell}, ensure_ascii=False)
        if self.suffix == "txt":
            return cells[self.columns.index("text")]
        delimiter = "," if self.suffix == "csv" else "\t"
        if self.odd():
            return delimiter.join(cells[: self.rng.choice([2, 3])])
        line = io.StringIO()
        csv.writer(line, delimiter=delimiter, quoting=self.quoting).writerow(cells)
        return line.getvalue().removesuffix("\r\n")

    def row(self, is_first):
        self.count += 1
        text = f"não gostei do dia {self.count} de hoje"
        if self.odd():
            text = self.rng.choice(self.ODD_TEXTS)
        elif not is_first and self.odd(0.15):
            text = self.rng.choice(["", "[removed]"])
        number = self.rng.randint(1, self.count) if self.odd() else self.count
        cells = {
            "id": f"{number}{'.0' if self.odd() else self.id_suffix}",
            "text": text,
            "author": "ana" if is_first else self.rng.choice(["ana", "rui", "bot", ""]),
            "note": "seen" if self.odd() else "",
        }
        if self.odd(self.mess / 2):
            return self.rng.choice(self.ODD_LINES)
        return self.line([cells[name] for name in self.columns])

    def write(self, is_new_file):
        lines = [self.row(index == 0) for index in range(self.rng.randint(1, 6))]
        if is_new_file:
            self.paths.append(self.folder / f"day{len(self.paths) + 8}.{self.suffix}")
            if self.suffix in ("csv", "tsv"):
                lines.insert(0, self.line(self.columns))
            start = "\ufeff" if self.has_mark else ""
        else:
            start = "" if self.ends_last_line or self.odd() else self.ending
        content = start + self.ending.join(lines) + (self.ending if self.ends_last_line else "")
        path = self.rng.choice(self.paths) if self.odd() else self.paths[-1]
        append(path, content.encode("cp1252" if self.odd() else self.encoding, "replace"))

    def options(self):
        if self.suffix == "txt":
            return self.rng.choice([{}, {"columns": ["text"]}, {"min_words": 2}])
        choices = [
            {"where": "author <> 'bot'"},
            {"drop_columns": ["author"]},
            {"row_numbers": True},
        ]
        return self.rng.choice([{}, {"group_column": "author"}, *choices])


def outcomes_of_history(seed, folder, mess):
    rng = random.Random(seed)
    folder.mkdir()
    writer = Writer(rng, folder, mess)
    options, is_listed = writer.options(), rng.random() < 0.3

    def spec():
        return spec_of(*(writer.paths if is_listed else [folder / "*"]), **options)

    for _ in range(1 + is_listed):
        writer.write(is_new_file=True)
    try:
        stored = Stored(spec())
    except UserError:
        return
    for _ in range(3):
        for _ in range(rng.choice([1, 1, 2])):
            writer.write(is_new_file=rng.random() < 0.4)
        yield stored.update(spec())


def test_tidy_additions_are_read_alone(tmp_path):
    for seed in range(15):
        assert list(outcomes_of_history(seed, tmp_path / str(seed), 0)) == ["Additions"] * 3, seed


def test_messy_additions_equal_a_whole_read_or_ask_for_one(tmp_path):
    outcomes = Counter()
    for seed in range(50):
        outcomes.update(outcomes_of_history(seed, tmp_path / str(seed), mess=0.05))
    assert min(outcomes[kind] for kind in ("Additions", "whole", "refused")) > 5


@pytest.mark.parametrize(
    ("old", "new", "options"),
    [
        ("id,text\n1,a\n2,\n", "2,b\n", {}),
        ("id,text\n1,a\n2,b\n", "2,\n3,c\n", {}),
        ("id,text\n1,a\n2,secret\n", "2,b\n", {}),
        ("id,text\n1.0,a\n", "2,b\n", {}),
        ("id,text\n1,a\n", "2.0,b\n", {}),
        ("id,text\n1,a", "b\n2,c\n", {}),
        ("id,text,note\n1,a,\n", "2,b,seen\n", {}),
        ("id,text,rater\n1,a,ana\n", "2,b,rui\n", {}),
        ("text,who\na,x\na,y\nb,x\n", "b,y\nc,x\n", {"annotator_column": "who"}),
        ("text,label\na,joy\n", "b,anger\n", {}),
        ("text,texto\na,\n", ",b\n", {}),
        ("text,n\na,1\n", "b,2\n", {"where": "n = max(n)"}),
    ],
)
def test_rows_that_bear_on_earlier_ones_need_a_whole_read(tmp_path, old, new, options):
    path = tmp_path / "posts.csv"
    append(path, old)
    spec = spec_of(path, **options)
    stored = Stored(spec, deleted={text_digest("secret")})
    assert stored.update(spec) == "Unchanged"
    append(path, new)
    assert stored.changes(spec) is None


def test_new_files_may_have_any_plain_format(tmp_path):
    append(tmp_path / "1.csv", "id,text,author\n1,sunny,ana\n")
    append(tmp_path / "2.csv", "id,text,author\n")
    spec = spec_of(tmp_path / "*")
    stored = Stored(spec)
    append(tmp_path / "2.csv", "2,rainy,rui\n")
    pl.DataFrame({"Texto": ["windy"], "id": [3]}).write_parquet(tmp_path / "3.parquet")
    append(tmp_path / "4.json.gz", gzip.compress(b'[{"id": 4, "text": "foggy"}]'))
    assert stored.update(spec) == "Additions"
    assert not any(cell in json.dumps(stored.record) for cell in ("sunny", "foggy", '"ana"'))
    append(tmp_path / "0.csv", "id,text,author\n5,early,ana\n")
    assert stored.update(spec) == "whole"


def test_any_other_byte_or_option_is_a_change(tmp_path):
    path, votes = tmp_path / "posts.csv", tmp_path / "votes.csv"
    append(path, "id,text,joy\n1,a,1\n2,b,0\n")
    append(votes, "id,who,joy\n1,ana,1\n")
    fields = {"id_column": "id", "annotator_column": "who", "choices": {"joy": ["joy"]}}
    spec = spec_of(path, votes={"file": str(votes), **fields})
    stored = Stored(spec)
    assert stored.changes(spec) == Unchanged()
    assert stored.changes(spec.model_copy(update={"min_words": 1})) is None
    votes.write_text("id,who,joy\n1,ana,0\n")
    assert stored.changes(spec) is None


def test_a_condition_on_the_time_is_evaluated_again(tmp_path):
    append(tmp_path / "posts.csv", "text,day\na,2020-01-01\n")
    spec = spec_of(tmp_path / "posts.csv", where="day < cast(now() AS text)")
    assert Stored(spec).changes(spec) is None


def test_a_file_that_grows_while_it_is_read_is_not_recorded(tmp_path, monkeypatch):
    path = tmp_path / "posts.csv"
    append(path, "text\na\n")
    stored = Stored(spec_of(path))
    read_files = additions.read_files

    def read_and_append(*arguments):
        parts = read_files(*arguments)
        append(path, "c\n")
        return parts

    monkeypatch.setattr(additions, "read_files", read_and_append)
    assert read_whole(spec_of(path))[1] is None
    assert stored.changes(spec_of(path)) is None


def test_warnings_number_the_new_rows_and_come_once(tmp_path, caplog):
    path = tmp_path / "posts.csv"
    append(path, 'id,text\n1,"two\nlines"\n\n2,')
    stored = Stored(spec_of(path))
    append(path, "\n3,b\n4,\n")
    caplog.clear()
    assert isinstance(stored.changes(spec_of(path)), Additions)
    assert caplog.messages == [f"{path}: left out 1 row without a text (row 6)"]
    append(path, "1,again\n")
    caplog.clear()
    assert stored.changes(spec_of(path)) is None
    assert not caplog.messages
    with pytest.raises(UserError, match="row 7"):
        build_corpus(spec_of(path))
