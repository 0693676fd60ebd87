"""`ingest` and its options, as a user types them."""

import json
from contextlib import chdir
from typing import Literal, get_args, get_origin

import pytest
from typer.testing import CliRunner

from affectbench.cli.main import app
from affectbench.cli.parameters import command_options
from affectbench.core.errors import UserError
from affectbench.corpora.request import IngestRequest
from affectbench.corpora.spec import CorpusSpec
from helpers import unique, value


@pytest.fixture
def ingest(flows, tmp_path):
    def run(*arguments):
        with chdir(tmp_path):
            command = ["ingest", *arguments, "--language", "en"]
            result = CliRunner().invoke(app, command, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def test_every_option_is_a_flag_a_field_and_in_the_form(flows):
    shown = flows.ingest.parameters
    form = shown.definitions["CorpusOptions"]["properties"] | shown.properties
    of_the_run = ("corpus", "more", "detach_labels")
    form = {name: field for name, field in form.items() if name not in of_the_run}
    flags = {
        name: option
        for name, option in command_options(IngestRequest).items()
        if name not in of_the_run
    }
    assert set(flags) == set(form) - {"votes", "expect"}
    for name, option in flags.items():
        literals = [kind for kind in option.types if get_origin(kind) is Literal]
        choices = [choice for literal in literals for choice in get_args(literal)]
        assert all(json.dumps(choice) in json.dumps(form[name]) for choice in choices)
    assert set(form) == set(CorpusSpec.model_fields) - {"named_after", "is_frame", "files"}


def test_annotators_agreement_is_printed(ingest, tmp_path):
    (tmp_path / "votes.txt").write_text("one;1;1;1\ntwo;1;0;0\nthree;0;0;0\nfour;0;0;0")
    options = ["--columns", "text,a,b,c", "--annotator-columns", "a,b,c", "--emotions", "anger"]
    printed = ingest("votes.txt", "--name", unique(), *options)
    (row,) = [line.split() for line in printed.splitlines() if line.startswith("anger")]
    # Of 12 pairs of votes, 10 agree. Alpha is 1 - 11 * 1 / (4 * 8).
    assert row == ["anger", "1", "0.250", "0", "0.833", "0.750", "0.656"]


def test_another_file_of_the_same_name_replaces_nothing_unasked(ingest, tmp_path):
    name = unique()
    for folder, text in (("a", "first"), ("b", "second"), ("moved", "first")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / f"{name}.csv").write_text(f"text\n{text}")
    ingest(f"a/{name}.csv")
    with pytest.raises(UserError, match=f"already is a corpus '{name}', from .*a/{name}.csv"):
        ingest(f"b/{name}.csv")
    assert value("SELECT count(*) FROM corpus_history WHERE corpus = :c", c=name) == 1
    assert "version 1" in ingest(f"moved/{name}.csv")
    (tmp_path / "moved" / f"{name}.csv").write_text("text\nchanged")
    assert "version 2" in ingest(f"moved/{name}.csv")
    assert "version 3" in ingest(f"b/{name}.csv", "--name", name)


def test_a_pattern_is_named_after_its_folder_and_finds_new_files(flows, ingest, tmp_path):
    (folder := tmp_path / unique()).mkdir()
    (folder / "monday.csv").write_text("text\nfirst")
    assert f"{folder.name}, version 1: 1 text," in ingest(f"{folder.name}/*.csv")
    (folder / "tuesday.csv").write_text("text\nsecond")
    flows.ingest(folder.name)
    assert value("SELECT texts FROM corpora WHERE corpus = :c", c=folder.name) == 2
    assert "version 2" in ingest(*(f"{folder.name}/{day}.csv" for day in ("monday", "tuesday")))
