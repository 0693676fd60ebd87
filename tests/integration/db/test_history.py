"""A version stores only what changed, and shows the same as if it had been stored alone."""

import random
from unittest.mock import patch

import polars as pl
import pytest

from affectbench.annotation.queries import labels
from affectbench.annotation.sheets.records import ReturnedSheet
from affectbench.core import corpus_hashes
from affectbench.core.errors import UserError
from affectbench.corpora import ingestion
from affectbench.corpora.queries import history, signatures
from affectbench.corpora.queries.versions import current_version, get_version, make_current
from affectbench.corpora.storing import store_with_new_labels
from affectbench.deletion import procedure
from affectbench.deletion.request import DeletionRequest
from affectbench.validation.gates import admit_corpus
from helpers import distinct_texts, file_spec, rows, tiny_chunks, unique, value, write_csv

TABLES = ("item_rows", *history.HISTORY_TABLES)


class Posts:
    """A file of posts with copies, retweets and cut retweets, which is edited and ingested."""

    def __init__(self, folder, seed=0, count=230, labelled=False, **fields):
        self.chance, self.labelled, self.fields = random.Random(seed), labelled, fields
        self.name, self.path = unique(), folder / "posts.csv"
        self.fresh_texts = iter(distinct_texts(2000, words=12))
        self.records, self.last_id = [], 0
        self.records += self.new(count)

    def new(self, count):
        made = []
        for _ in range(count):
            content = next(self.fresh_texts) + ' ação "já"'
            earlier = self.records + made
            if earlier and self.chance.random() < 0.3:
                original = self.chance.choice(earlier)["text"]
                content = self.chance.choice([original, f"RT @a: {original}", f"{original[:70]}…"])
            self.last_id += 1
            made.append({"id": f"p{self.last_id}", "text": content, "Ä": "a\tb\\", "author": ""})
            made[-1]["author"] = f"a{self.chance.randrange(60)}"
            if self.labelled:
                made[-1]["label"] = self.chance.choice(["joy", "fear", "joy|fear", ""])
        return made

    def change(self, kind):
        if kind == "append":
            self.records += self.new(17)
        elif kind == "prepend":
            self.records = self.new(9) + self.records
        elif kind == "drop":
            self.records = self.records[120:]
        elif kind == "edit":
            self.chance.choice(self.records)["text"] = next(self.fresh_texts)
        elif kind == "shuffle":
            self.chance.shuffle(self.records)

    def ingest(self, name=None):
        write_csv(self.path, self.records)
        spec = file_spec(self.path, name or self.name, **self.fields)
        version = ingestion.ingest_source(spec, current_version(spec.name), None, lambda _: None)
        make_current(version)
        return version

    def draw_votes(self, count):
        sql = "SELECT DISTINCT text_id FROM store.items WHERE version_id = :id ORDER BY 1"
        text_ids = [row.text_id for row in rows(sql, id=current_version(self.name).id)]
        annotator = self.chance.choice(["ana", "bia"])
        return pl.DataFrame(
            {"text_id": text_id, "annotator": annotator, "emotion": "joy", "is_repeat": False}
            | {"present": self.chance.random() < 0.5}
            for text_id in self.chance.sample(text_ids, count)
        )

    def stored_rows(self):
        corpus_id = current_version(self.name).corpus_id
        count = "SELECT count(*) FROM store.{} WHERE corpus_id = :id"
        return {table: value(count.format(table), id=corpus_id) for table in TABLES}


def add_sheet(corpus, votes):
    sheet = ReturnedSheet(unique(), unique(), "human", is_review=False)
    labels.store_sheet(corpus, sheet, votes.with_columns(codebook_id=None), {}, None)


def with_sheet(corpus, votes):
    add_sheet(corpus, votes)
    version = store_with_new_labels(current_version(corpus), None)
    make_current(version)
    return version


def shown(version):
    items = """
    SELECT position, item_id, text_id, attributes, words, occurrence, duplicate_group, text_group, fold, gold
    FROM store.items LEFT JOIN store.gold USING (version_id, item_key) WHERE version_id = :id ORDER BY 1
    """
    votes = "SELECT item_id, annotator, emotion, present FROM store.version_votes WHERE version_id = :id"
    facts = """
    SELECT content_hash, training_hash, folds_hash, emotions, texts, labelled_texts, groups, health
    FROM store.corpus_versions WHERE id = :id
    """
    return [rows(sql, id=version.id) for sql in (items, f"{votes} ORDER BY 1, 2, 3", facts)]


@pytest.mark.parametrize(
    ("seed", "options"), [(0, {}), (1, {"group_column": "author"}), (2, {"labelled": True})]
)
def test_every_version_equals_the_same_file_stored_alone(tmp_path, seed, options):
    posts = Posts(tmp_path, seed, **options)
    kinds = ["append", "append", "labels", "labels", "prepend", "drop", "edit", "shuffle"]
    posts.chance.shuffle(kinds)
    seen, sheets = {}, []
    with tiny_chunks(97), patch.object(corpus_hashes, "ROWS_IN_A_DIGEST", 40):
        for kind in ["first", *kinds, "append"]:
            if kind == "labels":
                sheets.append(posts.draw_votes(25))
                version = with_sheet(posts.name, sheets[-1])
            else:
                posts.change(kind)
                version = posts.ingest()
            alone = unique()
            for votes in sheets:
                add_sheet(alone, votes)
            seen[version.id] = shown(version)
            assert seen[version.id] == shown(posts.ingest(alone)), kind
    assert len(seen) == len(kinds) + 2
    for version_id, then in seen.items():
        assert shown(get_version(version_id)) == then


def test_rows_and_signatures_are_added_only_for_what_is_new(tmp_path):
    posts = Posts(tmp_path, count=1000, group_column="author")
    first = posts.ingest()
    before = posts.stored_rows()

    def growth(action):
        nonlocal before
        with (
            patch.object(
                signatures, "text_signatures", wraps=signatures.text_signatures
            ) as signing,
            counting_whole_reads() as reading,
        ):
            action()
        earlier, before = before, posts.stored_rows()
        signed = sum(len(call.args[0]) for call in signing.call_args_list)
        counts = {table: before[table] - earlier[table] for table in TABLES}
        return counts | {"signed": signed, "whole_reads": reading.call_count}

    assert not any(growth(posts.ingest).values()) and current_version(posts.name) == first

    posts.records += [row | {"author": "new"} for row in posts.new(1)]
    posts.records[-1]["text"] = next(posts.fresh_texts)
    added = growth(posts.ingest)
    assert added == dict.fromkeys(added, 0) | dict.fromkeys(("signed", *TABLES[:3]), 1)

    added = growth(lambda: with_sheet(posts.name, posts.draw_votes(10)))
    assert (added["item_rows"], added["block_layouts"], added["signed"]) == (0, 0, 0)
    assert added["votes"] == 10 <= added["item_labels"] < 30

    posts.change("prepend")
    added = growth(posts.ingest)
    assert (added["item_rows"], added["whole_reads"]) == (9, 1) and added["signed"] <= 9


def counting_whole_reads():
    return patch.object(ingestion, "read_whole", wraps=ingestion.read_whole)


def test_an_unchanged_file_is_skipped_although_it_has_dropped_columns(tmp_path):
    posts = Posts(tmp_path, drop_columns=["author"])
    first = posts.ingest()
    with counting_whole_reads() as reading:
        assert posts.ingest() == first
    assert not reading.called


@pytest.mark.parametrize(("deleted_row", "whole_reads"), [(3, 0), (205, 1)])
def test_rows_are_appended_after_a_deletion(flows, tmp_path, deleted_row, whole_reads):
    posts, twin = Posts(tmp_path), unique()
    secret = posts.records[deleted_row]["text"] = f"{unique()} told a secret"
    with patch.object(corpus_hashes, "ROWS_IN_A_DIGEST", 100):
        posts.ingest()
        posts.ingest(twin)  # It holds the text, and so keeps it.
        ids = (posts.records[deleted_row]["id"],)
        procedure.delete(DeletionRequest(kind="texts", name=posts.name, ids=ids), lambda _: None)
        posts.ingest()
        posts.ingest(twin)

        posts.change("append")
        with counting_whole_reads() as reading:
            version = posts.ingest()
        assert reading.call_count == whole_reads and version.texts == len(posts.records) - 1
        assert shown(version) == shown(posts.ingest(unique()))
        assert posts.ingest(twin).texts == len(posts.records)

        posts.records += [posts.new(1)[0] | {"text": secret}]
        assert shown(posts.ingest()) == shown(posts.ingest(unique()))
        posts.change("append")
        version = posts.ingest()
        assert shown(version) == shown(posts.ingest(unique()))
        assert version.texts == len(posts.records) - 2


def test_a_file_that_returns_to_earlier_content_stores_nothing(tmp_path):
    posts = Posts(tmp_path)
    first, records = posts.ingest(), list(posts.records)
    posts.change("drop")
    posts.ingest()
    before = posts.stored_rows()
    posts.records = records
    assert posts.ingest().id == first.id and posts.stored_rows() == before

    posts.change("append")  # It builds on the first version, although a newer one is stored.
    assert shown(posts.ingest()) == shown(posts.ingest(unique()))


def test_validation_finds_a_new_item_with_the_id_of_one_that_has_passed(tmp_path):
    posts = Posts(tmp_path)
    admit_corpus(posts.ingest(), None)
    posts.change("append")
    version = posts.ingest()
    rows(
        """
        UPDATE store.item_rows AS new SET (item_id, sample_key) = (old.item_id, old.sample_key)
        FROM store.item_rows AS old WHERE (old.corpus_id, old.item_id) = (:corpus, 'p1')
          AND (new.corpus_id, new.item_id) = (:corpus, 'p240')
        """,
        corpus=version.corpus_id,
    )
    with pytest.raises(UserError, match=r"every id is unique \(2 fail\)"):
        admit_corpus(version, None)
