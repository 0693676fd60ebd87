"""Options that only find stored models. The upgrade test shows that those models still predict."""

import numpy as np
import pytest

from affectbench.core.corpus import DetectionTask, Examples
from affectbench.core.errors import UserError
from affectbench.models.base import Context
from affectbench.models.registry import detector_spec


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("tfidf", "rare_ngrams=true"),
        ("blend", "kernel=gaussian"),
        ("blend", "rare_ngrams=true"),
        ("blend", "kernel=gaussian,rare_ngrams=true"),
    ],
)
def test_no_new_model_is_trained_with_them(name, options, tmp_path):
    examples = Examples(["bom dia", "mau dia"], np.array([[1], [0]], np.int8), np.zeros(2, bool))
    context = Context(DetectionTask("pt", ("joy",)), tmp_path)
    with pytest.raises(UserError, match=f"no longer be trained with {options}"):
        detector_spec(f"{name},{options}").train(examples, context)
    assert not list(tmp_path.iterdir())
