"""Where paths lead, and how a worker's messages and summaries read."""

import io
import tarfile

import pytest

from affectbench.core.errors import UserError
from affectbench.corpora.references import corpus_spec
from affectbench.runs.summary import RunSummary
from affectbench.workspace import files
from affectbench.workspace.store import unpack


@pytest.fixture
def in_a_worker(monkeypatch, tmp_path):
    monkeypatch.setenv("AFFECTBENCH_POOL", "cpu")
    monkeypatch.setenv("AFFECTBENCH_STORE", str(tmp_path))
    (tmp_path / "files/study").mkdir(parents=True)
    return tmp_path / "files"


def test_a_relative_path_is_in_the_store_and_a_specs_is_beside_it(in_a_worker):
    (in_a_worker / "study/mine.yaml").write_text(
        "{language: pt, files: [a*.csv, ../b.csv, /c.csv]}"
    )
    paths = [each.path for each in corpus_spec("study/mine.yaml").files]
    assert paths == ["store://study/a*.csv", "store://b.csv", "/c.csv"]
    assert files.served_url_path(files.destination("my out/a.csv")) == "/files/my%20out/a.csv"
    with pytest.raises(UserError, match=f"no file 'b.csv' in the store, at {in_a_worker}"):
        files.local_path("b.csv")
    with pytest.raises(UserError, match="outside the store"):
        files.destination("../models/a.csv")


def test_a_forms_faults_show_no_internals(flows):
    with pytest.raises(UserError) as raised:
        flows.predict(
            {"path": "a.csv", "delimiter": "ab"}, "lexicon", "b.csv", language="português"
        )
    assert str(raised.value) == (
        '"file.delimiter": give one character other than a quote or a backslash, or the word tab. '
        "\"language\": 'português' is not a language code, such as pt, en or pcm."
    )


def test_users_words_are_no_markup_in_a_summary():
    summary = RunSummary()
    summary.add("Result", rows=[{"name": "a|b\n![x](y) <img> *c*"}])
    assert summary.markdown().splitlines()[-1] == r"| a\|b \!\[x\](y) \<img\> \*c\* |"


@pytest.mark.parametrize(("name", "kind"), [("../a", tarfile.REGTYPE), ("a", tarfile.SYMTYPE)])
def test_an_archive_writes_only_plain_files_into_its_folder(tmp_path, name, kind):
    member = tarfile.TarInfo(name)
    member.type = kind
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        archive.addfile(member)
    packed.seek(0)
    with tarfile.open(fileobj=packed) as archive, pytest.raises(UserError, match="no file of ours"):
        unpack(archive, tmp_path / "in")
    assert [path.name for path in tmp_path.rglob("*")] == ["in"]
