import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectbench.annotation.codebooks import guidelines, parse_codebook, read_codebook
from affectbench.annotation.sheets.instructions import build_instructions
from affectbench.core.codebook import Category, Codebook, built_in_codebook
from affectbench.core.errors import UserError
from affectbench.core.labels import PORTUGUESE
from annotators import CODEBOOK


def read(folder, content):
    (folder / "book.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_codebook(str(folder / "book.yaml"), "pt")


@pytest.mark.parametrize(
    "saved",
    [
        CODEBOOK.encode("utf-8-sig"),
        CODEBOOK.encode("utf-16"),
        CODEBOOK.replace("\n", "\r\n"),
        CODEBOOK.replace("irritação, ", ">\n      irritação,\n      "),
        CODEBOOK + "    examples:\nlanguage: pt-BR",
    ],
)
def test_a_file_as_people_save_it_is_the_same_codebook(tmp_path, saved):
    clean = read(tmp_path, CODEBOOK)
    assert read(tmp_path, saved) == clean and clean.emotions == ("anger", "joy", "ironia")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CODEBOOK.encode("cp1252"), "not UTF-8"),
        ("", "must have the keys"),
        (CODEBOOK.replace("feels", "feel"), "write feels, evokes"),
        (CODEBOOK.replace("Ironia", "anger"), "'Raiva' and 'anger' are one category"),
        (CODEBOOK.replace("Ironia", "Ironia, sarcasmo"), "must start with a letter"),
        (CODEBOOK.replace("definition", "definiton", 1), "but no 'definiton'"),
        ("question: feels\ncategories: []", "categories"),
    ],
)
def test_a_faulty_codebook_names_its_cause(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path, content)


@given(st.text(), st.lists(st.text(), max_size=3))
def test_any_wording_survives_the_form_and_reaches_the_sheet(definition, examples):
    category = Category(name="No", definition=definition, examples=examples)
    codebook = Codebook(question="Is it {so}?", language="en", categories=[category])
    assert parse_codebook(codebook.as_yaml()) == codebook
    lines = build_instructions(codebook, ["No"], single_label=False)
    assert lines[0].endswith("Is it {so}?") and set(category.examples) <= {*map(str.strip, lines)}


def test_a_category_may_be_a_name_alone(tmp_path):
    assert read(tmp_path, "question: evokes\ncategories: [Raiva, Medo]").emotions == (
        "anger",
        "fear",
    )


def test_the_built_in_names_lead_back_to_their_emotions():
    assert built_in_codebook(list(PORTUGUESE), "pt").emotions == tuple(PORTUGUESE)


def test_an_emotion_that_the_codebook_lacks_gets_the_built_in_wording(tmp_path):
    fear, anger = guidelines(read(tmp_path, CODEBOOK), ["fear", "anger"], "pt").categories
    assert (fear.name, anger.name) == ("medo", "Raiva") and "pavor" in fear.definition
