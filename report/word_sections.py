"""The words and typical texts behind the shares. A report without texts has none of it."""

import shlex
from collections import defaultdict
from collections.abc import Sequence

from .blocks import Block, Collapsible, table
from .chapter import Chapter, Row
from .language import Words
from .share_sentences import group_name

_MAX_GROUPS_WITH_TEXTS = 12
_MIN_LETTERS = 4  # Shorter words are mostly articles and pronouns, which have no frame.


def word_blocks(chapter: Chapter, measurement: list[Row], title: str) -> list[Block]:
    """Return the tables of a measurement's distinctive terms and typical texts, with their caveat."""
    if not chapter.shows_texts:
        return []
    say = chapter.say
    terms = defaultdict(list)
    for row in chapter.of_measurement("distinctive_terms", measurement):
        terms[row["emotion"], row["value"]].append(row["term"])
    texts = defaultdict(list)
    for row in chapter.of_measurement("typical_texts", measurement):
        texts[row["emotion"], row["value"]].append(row["text"])
    if not texts:
        return []

    sizes = {row["value"]: row["texts"] for row in measurement}
    largest = sorted(sizes, key=lambda value: -sizes[value])[:_MAX_GROUPS_WITH_TEXTS]
    term_rows, text_rows = [], []
    for row in measurement:
        key = row["emotion"], row["value"]
        labels = [say.emotion(row["emotion"]), row["value"] and group_name(say, row["value"])]
        if key in terms:
            term_rows.append([*labels, ", ".join(terms[key])])
        if row["value"] in largest:
            text_rows += [[*labels, text] for text in texts.get(key, [])]
    first = measurement[0]
    blocks = [
        say("words.about", detector=first["detector"]),
        table(say, say("words.terms", title=title), "emotion group terms:prose", term_rows, 2),
        frame_hint(say, chapter.name, [term for each in terms.values() for term in each]),
    ]
    typical = [
        say("words.largest", count=len(largest)) if len(largest) < len(sizes) else None,
        table(say, say("words.texts", title=title), "emotion group text:prose", text_rows, 2),
    ]
    if first["attribute"]:
        return [Collapsible(say("collapsed.words"), [*blocks, *typical], is_printed=False)]
    return [*blocks, Collapsible(say("collapsed.typical"), typical)]


def frame_hint(say: Words, corpus: str, terms: Sequence[str]) -> str | None:
    """Suggest the `frame` command for the first of these terms that is one long word."""
    words = [term for term in terms if term.isalpha() and len(term) >= _MIN_LETTERS]
    if not words:
        return None
    command = shlex.join(["affectbench", "frame", corpus, "--word", words[0]])
    return say("words.frame", command=command)
