"""Parsers for plain-text answers: a label, a list or a yes/no table, followed by any commentary."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile

from .vocabulary import Reading, Vocabulary, is_filler, normalize

YES = ("yes", "true", "present", "sim", "presente", "verdadeiro", "1", "✓", "✔", "✅")
NO = ("no", "false", "absent", "not present", "nao", "ausente", "falso", "0", "✗", "✘", "❌")
_VERDICT = "|".join(sorted(YES + NO, key=len, reverse=True))
_BULLET = re.compile(r"(?:[-+•>]|\d{1,2}[.)])\s+")
# A list of labels, in a line where each label has been replaced by NUL.
_LIST = r"\0(?:(?:[\s,;/|+&]|\b(?:and|e)\b)+\0)*"
# An answer with a remark: "joy (she won)", "joy - she won" or "joy, because she won".
_WITH_REMARK = re.compile(r"(.+?)(?: ?\(([^()]+)\)| [-–—] (.+)|,? (?:because|porque|pois) (.+))")
_ABSENT_LIST = re.compile(r"(?:\w+ )?(?:absent|not present|ausentes?|nao presentes?)(?: \w+)?:")
_ANSWER_IS = re.compile(r"\b(?:answer|resposta)(?: \w+)? (?:is|e) (.+)")
_ANNOUNCEMENT = re.compile(r"(final )?answer ?:|resposta( final)? ?:")
_DENIAL = re.compile(rf"({'|'.join(NO)})\W*$|(absent|not present|ausente)\b")
_NEXT_EXAMPLE = re.compile(r"^\W*texto?:", re.I | re.M)
_TABLE_HEADINGS = ("yes", "no", "sim", "nao", "why", "reason", "explanation", "evidence", "motivo")
_MIN_LABELS_FOR_AN_ECHO = 4
"""With fewer labels on offer, an answer that lists them all in order may be meant."""


@dataclass(frozen=True)
class Statement:
    """The labels that one line of an answer affirms and denies."""

    present: frozenset[str] = frozenset()
    absent: frozenset[str] = frozenset()
    is_complete: bool = True
    """False if it only denies labels, which leaves open which ones are present."""
    in_prose: bool = False

    def contradicts(self, labels: frozenset[str], as_whole_answer: bool) -> bool:
        """Return whether it denies one of the labels or adds another.

        With `as_whole_answer`, leaving one of them out is a contradiction too.
        """
        if as_whole_answer and self.present != labels:
            return True
        return bool(self.absent & labels) or not self.present <= labels


def split_sentences(text: str) -> list[str]:
    """Split an answer into normalized lines and sentences, without their final punctuation.

    Some models go on to invent the next example ("Text: ..."). The answer ends there.
    """
    answer = _NEXT_EXAMPLE.split(text)[0].replace("\ufe0f", "")
    sentences = []
    for line in answer.splitlines():
        normalized = normalize(re.sub(r"^\s*\* ", "- ", line))
        for part in re.split(r"(?<=\D)[.!]+ +", normalized):
            sentence = part.rstrip(".!,; ")
            if sentence.strip("-|: "):
                sentences.append(sentence)
    return sentences


def _is_introduction(line: str) -> bool:
    """Return whether a line only introduces the answer, or is the header of a table."""
    if "|" in line:
        return is_filler(re.sub(r"[|?/]", " ", line), _TABLE_HEADINGS)
    return is_filler(line)


def _is_announced(line: str) -> bool:
    """Return whether a line starts with "Answer:" or the like."""
    return bool(_ANNOUNCEMENT.match(line))


class LineReader:
    """Reads answers that give labels by name.

    A method that parses returns None where its input is unreadable or ambiguous.
    """

    answer_keys = (
        *("answer", "final answer", "resposta", "result", "label", "labels", "present"),
        *("emotion", "emotions", "main emotion", "emocao", "emocoes", "presentes"),
    )
    """The keys under which a JSON object may hold the answer, in order of preference."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary

    def read(self, text: str) -> Reading | None:
        """Parse a whole answer: any introduction, the lines with labels, then any commentary."""
        lines = split_sentences(text)
        while lines and _is_introduction(lines[0]) and not self.parse_line(lines[0]):
            lines.pop(0)
        statements = self._leading_statements(lines)
        if not statements:
            return self._read_conclusion(lines)
        if self._echoes_the_prompt(lines[0]) and not statements[0].absent:
            return None
        reading = self.combine(statements)
        commentary = lines[len(statements) :]
        if not reading or not self.is_consistent(reading, commentary):
            return None
        if _BULLET.match(lines[len(statements) - 1]):
            for item in takewhile(_BULLET.match, commentary):
                if self.vocabulary.mentioned_labels(item) - reading.labels:
                    return None  # The list goes on with another label, in an unreadable form.
        return reading

    def _leading_statements(self, lines: list[str]) -> list[Statement]:
        """Parse the first lines, up to the commentary. A sentence of prose stands alone."""
        statements: list[Statement] = []
        for line in lines:
            statement = self.parse_line(line)
            if not statement:
                break
            if statements and (statement.in_prose or statements[0].in_prose or _is_announced(line)):
                break
            statements.append(statement)
        return statements

    def _echoes_the_prompt(self, line: str) -> bool:
        """Return whether a line repeats the prompt's own list of labels."""
        vocabulary = self.vocabulary
        listed = [vocabulary.words[word] for word in vocabulary.word_pattern.findall(line)]
        return len(listed) >= _MIN_LABELS_FOR_AN_ECHO and listed == vocabulary.labels

    def _read_conclusion(self, lines: list[str]) -> Reading | None:
        """Parse reasoning whose last line, and no other, announces the answer."""
        announced = [line for line in lines if _is_announced(line)]
        if not lines or announced != lines[-1:]:
            return None
        statement = self.parse_line(lines[-1])
        reading = self.combine([statement]) if statement else None
        return replace(reading, in_prose=True) if reading else None

    def combine(self, statements: Iterable[Statement]) -> Reading | None:
        """Merge statements into one reading, unless they conflict or leave the answer open."""
        statements = list(statements)
        offered = set(self.vocabulary.labels)
        present = frozenset().union(*(statement.present for statement in statements))
        absent = frozenset().union(*(statement.absent for statement in statements))
        says_none = any(statement.is_complete and not statement.present for statement in statements)
        denies_all = absent >= offered - {"neutral"}
        if present & absent & offered or (present and says_none):
            return None
        if not (present or says_none or denies_all):
            return None
        return Reading(present, in_prose=any(statement.in_prose for statement in statements))

    def is_consistent(self, reading: Reading, commentary: list[str]) -> bool:
        """Return whether the commentary holds no second answer that conflicts with the reading.

        Its other words are ignored, since no list of words tells an explanation from a retraction.
        """
        if commentary and commentary[0] in NO:
            return False  # A table whose verdicts stand below their labels.
        return not any(self._conflicts(line, reading.labels) for line in commentary)

    def _conflicts(self, line: str, labels: frozenset[str]) -> bool:
        """Return whether a line, or its last clause, is an answer other than these labels."""
        statement = self.parse_line(line)
        if statement:
            return statement.contradicts(labels, statement.is_complete and _is_announced(line))
        if re.fullmatch(rf"[^:=|]+[:=|] ?({'|'.join(YES)})\W*", line):
            return True  # The table goes on, with a word that is no label.

        _, colon, after_colon = line.rpartition(":")
        statement = self.parse_line(after_colon.strip()) if colon else None
        if statement:
            return statement.contradicts(labels, statement.is_complete and not statement.in_prose)

        answer_is = _ANSWER_IS.search(line)
        statement = self.parse_line(answer_is[1]) if answer_is else None
        if statement:
            return statement.contradicts(labels, statement.is_complete)

        last_clause = line.rpartition(",")[2].strip()
        starts_with_label = self.vocabulary.word_pattern.match(last_clause)
        if starts_with_label and not _WITH_REMARK.fullmatch(last_clause):
            return False  # It is the last item of a list inside a sentence.
        statement = self.parse_line(last_clause)
        return statement is not None and statement.contradicts(labels, as_whole_answer=False)

    def parse_line(self, line: str) -> Statement | None:
        """Parse one normalized line: verdicts, a list, "Absent: ...", or a list with a remark."""
        bullet = _BULLET.match(line)
        if bullet:
            line = line[bullet.end() :]
        statement = self._parse_verdicts(line) or self._parse_list(line)
        if statement:
            return statement

        absent_heading = _ABSENT_LIST.match(line)
        if absent_heading:
            listed = self._parse_list(line[absent_heading.end() :])
            return Statement(absent=listed.present, is_complete=False) if listed else None

        with_remark = _WITH_REMARK.fullmatch(line)
        if not with_remark:
            return None
        listed = self._parse_list(with_remark[1])
        remark = with_remark[2] or with_remark[3] or with_remark[4]
        if not listed or _DENIAL.match(remark) or self._conflicts(remark, listed.present):
            return None
        return replace(listed, in_prose=True)

    def _parse_list(self, line: str, extra_filler: tuple[str, ...] = ()) -> Statement | None:
        """Parse a list of labels: bare, after "Emotions:", or in a sentence of filler words."""
        vocabulary = self.vocabulary
        line = re.sub(r"[\[\]{}]", " ", line).strip()
        words = vocabulary.word_pattern.findall(line)
        masked = vocabulary.word_pattern.sub("\0", line)
        around = re.fullmatch(rf"([^\0]*){_LIST}([^\0]*)", masked)
        if not around or not is_filler(" ".join(around.groups()), extra_filler):
            return None
        before = around[1].strip()
        after = around[2].strip()
        if after.endswith(":"):
            return None
        in_prose = bool(after) or (bool(before) and not before.endswith(":"))
        if in_prose and not all(word in vocabulary.names for word in words):
            return None  # In a sentence, a synonym may be an ordinary word.
        labels = vocabulary.labels_for(words)
        return None if labels is None else Statement(labels, in_prose=in_prose)

    def _parse_verdicts(self, line: str) -> Statement | None:
        """Parse a checkbox, a row of a table, or one or more pairs such as `joy: yes`."""
        checkbox = re.fullmatch(r"\[([x ])\] (.+)", line)
        if checkbox:
            return self.parse_table({checkbox[2]: "yes" if checkbox[1] == "x" else "no"})

        word = self.vocabulary.word_pattern.pattern
        pair = rf"({word}) ?(?:[:=|?–—-] ?|(?=[✓✔✅✗✘❌]))({_VERDICT})"
        line = line.strip("| ")
        if re.fullmatch(rf"{pair}(?:[,;]? {pair})*", line):
            pairs = re.findall(pair, line)
            verdicts = dict(pairs)
            return self.parse_table(verdicts) if len(verdicts) == len(pairs) else None

        explained = re.fullmatch(rf"{pair}(?:,| ?[(|]| [-–—]) ?(.+)", line)
        if not explained:
            return None
        label_word, verdict, explanation = explained.groups()
        statement = None if verdict.isdigit() else self.parse_table({label_word: verdict})
        if not statement:
            return None
        judged = statement.present | statement.absent
        return statement if self.vocabulary.mentioned_labels(explanation) <= judged else None

    def parse_table(self, verdicts: Mapping[str, str]) -> Statement | None:
        """Parse a mapping from words for labels to words for yes or no."""
        if not all(verdict in YES + NO for verdict in verdicts.values()):
            return None
        affirmed = [word for word, verdict in verdicts.items() if verdict in YES]
        denied = [word for word, verdict in verdicts.items() if verdict in NO]
        present = self.vocabulary.labels_for(affirmed)
        absent = self.vocabulary.labels_for(denied)
        if present is None or absent is None:
            return None
        return Statement(present, absent, is_complete=bool(affirmed))


class CodeReader(LineReader):
    """Reads answers that give a label by its number or bit mask."""

    answer_keys = (*LineReader.answer_keys, "number", "mask")

    def __init__(self, vocabulary: Vocabulary, label_of_code: Mapping[str, str]) -> None:
        super().__init__(vocabulary)
        self.label_of_code = label_of_code

    def parse_line(self, line: str) -> Statement | None:
        """Parse a line with one code. The label's name may stand beside it, and must then agree."""
        word_pattern = self.vocabulary.word_pattern
        line = re.sub(r"^[-•] ", "", line)
        codes = re.findall(r"-?\d+(?:[.,]\d+)*", line)
        meanings = {self.label_of_code.get(code) for code in codes}
        meanings |= {self.vocabulary.names.get(word) for word in word_pattern.findall(line)}
        if not codes or len(meanings) > 1:
            return None
        label = meanings.pop()
        other_words = re.sub(r"[\d()\[\]–—]", " ", word_pattern.sub(" ", line))
        if not label or not is_filler(other_words):
            return None
        if re.search(r"\d [a-z]", word_pattern.sub("", line).strip()):
            return None  # The number counts something, as in "2 emotions".
        in_prose = bool(re.search(r"\w", other_words.rpartition(":")[2]))
        return Statement(frozenset([label]), in_prose=in_prose)


class OppositeReader(LineReader):
    """Reads answers to the inverse prompt, without taking the text's own emotion for the answer."""

    answer_keys = ("answer", "resposta", "opposite", "opposite emotion", "oposto", "emocao oposta")
    _OPPOSITE_WORDS = ("opposite", "inverse", "oposto", "oposta")

    def __init__(self, vocabulary: Vocabulary, opposites: Mapping[str, str]) -> None:
        super().__init__(vocabulary)
        self.opposites = opposites

    def read(self, text: str) -> Reading | None:
        """Parse a whole answer, unless it opens with "The emotion is:" or the like."""
        first_line = next(iter(split_sentences(text)), "")
        is_about_the_text = is_filler(first_line) and re.search(r"\bemo[tc]", first_line)
        return None if is_about_the_text else super().read(text)

    def _parse_list(self, line: str, extra_filler: tuple[str, ...] = ()) -> Statement | None:
        """Parse a list that is bare, or that is called the opposite or the answer."""
        word_pattern = self.vocabulary.word_pattern
        opposite_of = (
            rf"({'|'.join(self._OPPOSITE_WORDS)}) (?:\w+ )?(?:of|to|de|da|do) "
            rf"({word_pattern.pattern})"
        )
        statement = super()._parse_list(re.sub(opposite_of, r"\1", line), self._OPPOSITE_WORDS)
        if not statement:
            return None
        # In "the opposite of joy is sadness", the two emotions must be a pair.
        original = re.search(opposite_of, line)
        if original:
            expected = self.opposites.get(self.vocabulary.words[original[2]])
            if statement.present != {expected}:
                return None
        other_words = set(re.findall(r"\w+", word_pattern.sub("", line))) - {"and", "e"}
        is_marked = other_words & {*self._OPPOSITE_WORDS, "answer", "resposta"}
        return statement if is_marked or not other_words else None
