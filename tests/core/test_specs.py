import pytest

from affectbench.core.corpus_spec import corpus_spec
from affectbench.core.errors import UserError
from affectbench.core.specs import catalog_names
from affectbench.core.study_spec import study_spec
from affectbench.models.registry import detector_spec


@pytest.mark.parametrize(
    ("shelf", "read"),
    [("corpora", corpus_spec), ("detectors", detector_spec), ("studies", study_spec)],
)
def test_every_catalog_entry_is_valid_and_described(shelf, read):
    for name in catalog_names(shelf):
        assert read(name).name == name
        assert read(name).description


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "extends: tfidf\nthreshhold: fixed",
            "threshhold: no such setting. Did you mean 'threshold'",
        ),
        ("kind: linaer", "Did you mean 'linear'"),
        ("kind: [", "is not valid YAML"),
        ("- a list", "must hold 'key: value' lines"),
        ("extends: mine.yaml", "extends itself"),
    ],
)
def test_a_bad_spec_names_its_fault(tmp_path, content, message):
    (tmp_path / "mine.yaml").write_text(content)
    with pytest.raises(UserError, match=message):
        detector_spec(str(tmp_path / "mine.yaml"))


def test_paths_are_relative_to_the_spec_file(tmp_path):
    (tmp_path / "mine.yaml").write_text("language: pt-BR\nfiles: [{path: data/a.csv}]", "utf-8-sig")
    spec = corpus_spec(str(tmp_path / "mine.yaml"))
    assert (spec.name, spec.language) == ("mine", "pt")
    assert spec.files[0].path == str(tmp_path / "data/a.csv")


def test_fields_can_be_changed_after_a_name():
    spec = detector_spec("embedding,encoder.layers=[6, 12],threshold=fixed")
    assert (spec.encoder.layers, spec.threshold) == ((6, 12), "fixed")
    assert spec.name == "embedding,encoder.layers=[6, 12],threshold=fixed"
    assert detector_spec("embedding,encoder.model=other/model").encoder.revision is None
