import pytest

from affectbench.core.errors import UserError
from affectbench.corpora.references import corpus_spec
from affectbench.models.registry import detector_spec
from affectbench.studies.spec import study_spec
from affectbench.workspace.spec_files import catalog_names


@pytest.mark.parametrize(
    ("section", "read"),
    [("corpora", corpus_spec), ("detectors", detector_spec), ("studies", study_spec)],
)
def test_every_catalog_entry_is_valid_and_described(section, read):
    for name in catalog_names(section):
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


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 10)
)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("description: &a [*a]", "an alias refers to a value that holds it"),
        ("description: " + "[" * 3000 + "]" * 3000, "nested over"),
        (BOMB, "aliases expand"),
        ("name: 2026-02-30", "line 2.*2026-02-30 is not a date"),
        ("name: 2026-02-01", "name: put it in quotes"),
        ("lexicon: ~nosuch/x", "no home folder ~nosuch"),
        ("threshold: 0.1\nthreshold: 0.2", "line 3.*'threshold' is repeated"),
        ("threshold: .nan", "threshold: .*finite"),
        ("negation_window: -1", "negation_window"),
        ("description: " + "x" * 300_000, "over the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_yaml_that_would_crash_hang_or_mislead(tmp_path, content, message):
    (tmp_path / "mine.yaml").write_text(f"extends: lexicon\n{content}")
    with pytest.raises(UserError, match=message):
        detector_spec(str(tmp_path / "mine.yaml"))


@pytest.mark.parametrize("text", ["no", "007", "1.10", "1:30", "0x1F", "12"])
def test_yaml_retypes_no_text(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(f"extends: lexicon\nname: {text}\nthreshold: 0.50")
    spec = detector_spec(str(tmp_path / "mine.yaml"))
    assert (spec.name, spec.threshold) == (text, 0.5)


@pytest.mark.parametrize("name", catalog_names("detectors"))
def test_no_detector_takes_a_batch_size_under_one(name):
    for size in (0, -5):
        with pytest.raises(UserError, match="batch_size: must be from 1"):
            detector_spec(f"{name},batch_size={size}")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("threshold=nan", "finite"),
        ("description=" + "[" * 3000, "nested over"),
        ("a." * 3000 + "b=1", "no field"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_changes_after_a_name(changes, message):
    with pytest.raises(UserError, match=message):
        detector_spec(f"lexicon,{changes}")


def test_many_changes_give_a_name_that_fits_and_is_their_own():
    changes = ",".join(f"label_map.LABEL_{n}=disappointment" for n in range(7))
    one, other = (detector_spec(f"checkpoint,{changes},threshold={t}") for t in (0.1, 0.2))
    assert len(one.label_map) == 7 and one.name != other.name
