import re
from string import Formatter

from affectbench.report.language import Estimate, Words, entries
from helpers import REPOSITORY


def test_each_entry_has_both_languages_with_the_same_values():
    for key, (english, portuguese) in entries().items():
        first, second = (
            {name for _, name, *_ in Formatter().parse(each) if name}
            for each in (english, portuguese)
        )
        assert first == second, key


def test_each_key_in_the_source_has_an_entry():
    source = "".join(
        path.read_text("utf-8")
        for path in REPOSITORY.glob("report/**/*.*")
        if path.suffix in (".py", ".jinja")
    )
    keys = set(re.findall(r"""say\(\s*["']([\w.]+)["']\s*[,)]""", source))
    assert len(keys) > 80 and keys <= entries().keys()

    # A key may also be chosen first, and passed to `say` in a variable.
    prefixes = {key.partition(".")[0] for key in entries()}
    dotted = re.findall(r'"((\w+)(?:\.\w+)+)"', source)
    chosen = {key for key, prefix in dotted if prefix in prefixes}
    assert len(chosen) > 80 and chosen - entries().keys() == set()


def test_numbers_follow_the_language():
    values = [
        (12345, ""),
        (Estimate(0.419, 0.399, 0.436), ""),
        (0.0496, "p"),
        (70.56, "speed"),
        (1535.2, "speed"),
        (1, "text|texts"),
    ]
    assert [Words("en").format_field(*each) for each in values] == [
        *("12,345", "0.419 (0.399 to 0.436)", "p = 0.0496", "70.6", "1535", "1 text")
    ]
    assert [Words("pt").format_field(*each) for each in values[:5]] == [
        *("12.345", "0,419 (0,399 a 0,436)", "p = 0,0496", "70,6", "1535")
    ]
