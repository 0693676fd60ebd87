import pytest

from affectbench.deletion.procedure import delete
from affectbench.deletion.request import DeletionRequest
from affectbench.models.encoders.pooling import Pooling
from affectbench.workspace.settings import Settings
from helpers import demo_rows, ingest_rows, rows, write_csv

ENCODER = "{model: sentence-transformers/all-MiniLM-L6-v2}"


@pytest.fixture
def embedded(monkeypatch):
    seen, real = [], Pooling.vectors
    monkeypatch.setattr(
        Pooling,
        "vectors",
        lambda self, texts, *more: seen.extend(texts) or real(self, texts, *more),
    )
    return seen


def test_no_text_is_embedded_twice_unless_it_is_private(flows, embedded, tmp_path, monkeypatch):
    records = [
        r | {"split": ["train", "test"][n % 2]} for n, r in enumerate(demo_rows(45, "vetor"))
    ]
    corpus, blend = ingest_rows(flows, tmp_path, records[:40]), f"blend,encoders=[{ENCODER}]"
    monkeypatch.setattr("affectbench.workspace.machine._x86_flags", lambda: {"avx2"})
    flows.benchmark(corpus, [f"embedding,encoder={ENCODER}"])
    flows.benchmark(ingest_rows(flows, tmp_path, records, corpus), [blend])
    assert sorted(embedded) == sorted(row["text"] for row in records)

    monkeypatch.setattr("affectbench.workspace.machine._x86_flags", lambda: {"avx512_bf16"})
    trainings, file = (
        rows("SELECT count(*) FROM trainings"),
        Settings().home / "vectors/vectors.sqlite",
    )
    new, kept = (
        write_csv(tmp_path / "new.csv", [{"text": "só meu"}, {"text": records[0]["text"]}]),
        file.read_bytes(),
    )
    flows.predict(str(new), blend, str(tmp_path / "out.csv"), corpus)
    assert embedded[45:] == ["só meu"] and file.read_bytes() == kept
    assert rows("SELECT count(*) FROM trainings") == trainings  # It keeps its precision.

    delete(DeletionRequest(kind="corpus", name=corpus), lambda _: None)
    assert not file.exists()
