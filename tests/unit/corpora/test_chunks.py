"""A corpus is read a chunk at a time, and where the chunks end decides nothing."""

import gc
import os
from pathlib import Path

import polars as pl
import psutil
import pytest

from affectbench.core.errors import UserError
from affectbench.core.spill_buffer import SpillBuffer
from affectbench.corpora.building.build import build_corpus
from affectbench.corpora.spec import CorpusSpec
from affectbench.workspace.settings import Settings
from helpers import file_spec, read, tiny_chunks
from messy_files import LATE_CELLS, messy_fields


def outcome(spec, notices):
    notices.clear()
    try:
        corpus = build_corpus(spec)
    except UserError as error:
        return str(error)
    return corpus.content_hash(), corpus.training_hash(), corpus.nul_bytes_removed, [*notices]


def test_tiny_chunks_give_the_same_corpus_notices_and_errors(tmp_path, notices):
    refused = []
    for seed in range(2 * len(LATE_CELLS)):
        spec = CorpusSpec(**messy_fields(seed, tmp_path))
        whole = outcome(spec, notices)
        with tiny_chunks(5):
            assert outcome(spec, notices) == whole, seed
        refused.append(isinstance(whole, str))
    assert 10 < sum(refused) < len(refused) - 10


def test_a_corpus_of_several_chunks_has_the_hashes_that_workspaces_hold(tmp_path):
    numbers = pl.int_range(60_001, eager=True)
    rows = {"text": "t" + numbers.cast(pl.String), "joy": numbers % 2, "author": numbers % 7}
    pl.DataFrame(rows).write_csv(tmp_path / "many.csv")
    corpus = build_corpus(file_spec(tmp_path / "many.csv", group_column="author"))
    assert corpus.content_hash().startswith("8b1cc288050f9085")
    assert corpus.training_hash().startswith("78d55140e3a88163")


def spill_files():
    gc.collect()
    scratch, opened = str(Settings().folder("scratch")), Path("/proc/self/fd").iterdir()
    return [each for each in opened if os.path.realpath(each).startswith(scratch)]


@pytest.mark.skipif(not psutil.LINUX, reason="it looks into /proc")
def test_spilled_texts_are_private_have_no_name_and_go_with_the_corpus(tmp_path):
    before = spill_files()
    with tiny_chunks():
        corpus = read(tmp_path, "good.csv", "id,text\n1,a\n2,b\n3,c\n4,d")
        (spilled,) = {*spill_files()} - {*before}
        assert (spilled.stat().st_nlink, spilled.stat().st_mode & 0o077) == (0, 0)
        del corpus
        with pytest.raises(UserError, match=r"bad\.csv, row 5: the id '1' is repeated; row 2"):
            read(tmp_path, "bad.csv", "id,text\n1,a\n2,b\n3,c\n1,d")
    assert spill_files() == before


@pytest.mark.skipif(not psutil.LINUX, reason="it needs /dev/full")
def test_a_full_disk_is_named():
    with tiny_chunks(), pytest.raises(UserError, match="room on the workspace's disk"):
        SpillBuffer(lambda: Path("/dev/full").open("wb")).store(pl.Series(["a"]))  # noqa: SIM115
