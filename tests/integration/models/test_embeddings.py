import gc
import weakref

import numpy as np
import pytest

from affectbench.core.errors import UserError
from affectbench.models.encoders.embeddings import Embedders, Encoder
from affectbench.models.encoders.vectors import CachedVector, VectorCache
from helpers import demo_rows

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = [row["text"] for row in demo_rows(6)] + ["muito " * 300]


def embedders(vectors, **fields):
    return Embedders([Encoder(model=SMALL, **{"precision": "float32"} | fields)], vectors)


def test_other_layers_of_the_same_encoder_load_no_model(tmp_path):
    kept = VectorCache(tmp_path, 2**30)
    first = embedders(kept).embed(TEXTS, "pt")
    second = embedders(kept, layers=(6, 3))
    found = second.embed(TEXTS[::-1], "pt")
    assert second.members[0]._pooling is None and found.earlier_seconds > 0
    assert np.array_equal(found.blocks[0][::-1, :384], first.blocks[0])
    assert found.status == ["truncated"] + ["ok"] * 6
    fresh = embedders(VectorCache(), layers=(3,)).embed(TEXTS[::-1], "pt").blocks[0]
    assert found.blocks[0][:, 384:] == pytest.approx(fresh, abs=1e-5)
    for fields in ({"max_length": 8}, {"precision": "bfloat16"}, {"cues": {"en": "{mask}"}}):
        assert embedders(kept, **fields).members[0].key != second.members[0].key


def test_private_texts_leave_nothing_and_a_dropped_encoder_is_freed(tmp_path):
    private = embedders(VectorCache(tmp_path / "vectors", 0), precision="bfloat16")
    rough = private.embed(TEXTS, "pt").blocks[0]
    model = weakref.ref(private.members[0].load().model)
    del private
    gc.collect()
    assert model() is None and not any(tmp_path.iterdir())
    assert rough == pytest.approx(embedders(VectorCache()).embed(TEXTS, "pt").blocks[0], abs=0.05)


def test_the_oldest_vectors_make_room_and_a_damaged_file_is_named(tmp_path):
    kept, keys = VectorCache(tmp_path, 2**20), [n.to_bytes(2) for n in range(1000)]
    for part in (keys[at : at + 100] for at in range(0, 1000, 100)):
        kept.put(dict.fromkeys(part, CachedVector(np.ones(1000, np.float32), False, 1.0)), False)
    found = kept.get(keys)
    assert 100 <= len(found) < 300 and set(found) == set(keys[-len(found) :])
    (tmp_path / "vectors.sqlite").write_bytes(b"no database" * 100)
    with pytest.raises(UserError, match="Delete it"):
        kept.get(keys)
