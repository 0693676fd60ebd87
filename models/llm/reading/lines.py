"""Answers in lines: a label, a list or a yes/no table, and the commentary after it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile

from .vocabulary import Reading, Vocabulary, is_filler, plain

YES = ("yes", "true", "present", "sim", "presente", "verdadeiro", "1", "✓", "✔", "✅")
NO = ("no", "false", "absent", "not present", "nao", "ausente", "falso", "0", "✗", "✘", "❌")
_VERDICT = "|".join(sorted(YES + NO, key=len, reverse=True))
_BULLET = re.compile(r"(?:[-+•>]|\d{1,2}[.)])\s+")
_LIST = r"\0(?:(?:[\s,;/|+&]|\b(?:and|e)\b)+\0)*"
_ASIDE = re.compile(r"(.+?)(?: ?\(([^()]+)\)| [-–—] (.+)|,? (?:because|porque|pois) (.+))")
_ABSENT_LIST = re.compile(r"(?:\w+ )?(?:absent|not present|ausentes?|nao presentes?)(?: \w+)?:")
_ANSWER_IS = re.compile(r"\b(?:answer|resposta)(?: \w+)? (?:is|e) (.+)")
_DENIAL = re.compile(rf"({'|'.join(NO)})\W*$|(absent|not present|ausente)\b")
_HEADINGS = ("yes", "no", "sim", "nao", "why", "reason", "explanation", "evidence", "motivo")
_TOO_MANY_TO_MEAN = 4
_NEXT_EXAMPLE = re.compile(r"^\W*texto?:", re.I | re.M)


@dataclass(frozen=True)
class Line:
    """What one line affirms and denies."""

    present: frozenset[str] = frozenset()
    absent: frozenset[str] = frozenset()
    is_complete: bool = True
    """False if it only denies, which leaves open what is there."""
    in_prose: bool = False


def _differs(line: Line, labels: frozenset[str], is_whole: bool) -> bool:
    """Whether a line denies one of the labels or adds to them, or as a whole answer lacks one."""
    lacks_one = is_whole and line.present != labels
    return bool(lacks_one or line.absent & labels or not line.present <= labels)


def sentences(text: str) -> list[str]:
    """A model that goes on to invent the next text has finished its answer."""
    own = _NEXT_EXAMPLE.split(text)[0].replace("\ufe0f", "")
    lines = (plain(re.sub(r"^\s*\* ", "- ", line)) for line in own.splitlines())
    parts = (part for line in lines for part in re.split(r"(?<=\D)[.!]+ +", line))
    return [bare for part in parts if (bare := part.rstrip(".!,; ")) and bare.strip("-|: ")]


def _leads_in(line: str) -> bool:
    """Or is a table's header."""
    return is_filler(re.sub(r"[|?/]", " ", line), _HEADINGS) if "|" in line else is_filler(line)


class LineReader:
    """Labels by name."""

    answer_keys = (
        *("answer", "final answer", "resposta", "result", "label", "labels", "present"),
        *("emotion", "emotions", "main emotion", "emocao", "emocoes", "presentes"),
    )

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary

    def read(self, text: str) -> Reading | None:
        lines = sentences(text)
        while lines and _leads_in(lines[0]) and not self.line(lines[0]):
            lines.pop(0)
        head: list[Line] = []
        while len(head) < len(lines) and (found := self.line(lines[len(head)])):
            if head and (
                found.in_prose or head[0].in_prose or self._is_announced(lines[len(head)])
            ):
                break
            head.append(found)
        if not head:
            return self._concluded(lines)
        reading, labels = self.joined(head), self.vocabulary.labels
        echo = [self.vocabulary.words[word] for word in self.vocabulary.word.findall(lines[0])]
        if len(labels) >= _TOO_MANY_TO_MEAN and echo == labels and not head[0].absent:
            return None  # The prompt's own list.
        if not reading or not self.stands(reading, rest := lines[len(head) :]):
            return None
        items = takewhile(_BULLET.match, rest) if _BULLET.match(lines[len(head) - 1]) else ()
        # The list goes on with another label, in a form that cannot be read.
        return (
            None if any(self.vocabulary.mentioned(i) - reading.labels for i in items) else reading
        )

    def _is_announced(self, line: str) -> bool:
        return bool(re.match(r"(final )?answer ?:|resposta( final)? ?:", line))

    def _concluded(self, lines: list[str]) -> Reading | None:
        """Reasoning that ends in one announced answer."""
        if [line for line in lines if self._is_announced(line)] != lines[-1:] or not lines:
            return None
        reading = (found := self.line(lines[-1])) and self.joined([found])
        return replace(reading, in_prose=True) if reading else None

    def joined(self, lines: Iterable[Line]) -> Reading | None:
        lines = list(lines)
        present = frozenset().union(*(line.present for line in lines))
        absent = frozenset().union(*(line.absent for line in lines))
        says_none = any(line.is_complete and not line.present for line in lines)
        is_complete = says_none or absent >= {*self.vocabulary.labels} - {"neutral"}
        if (present & absent & {*self.vocabulary.labels}) or (
            says_none if present else not is_complete
        ):
            return None
        return Reading(present, any(line.in_prose for line in lines))

    def stands(self, reading: Reading, commentary: list[str]) -> bool:
        """Whether the commentary holds no second answer that conflicts. Its other words count for
        nothing, since no list of words tells an explanation from a retraction.
        """
        if commentary and commentary[0] in NO:
            return False  # A table whose verdicts stand below their labels.
        return not any(self._conflicts(line, reading.labels) for line in commentary)

    def _conflicts(self, line: str, labels: frozenset[str]) -> bool:
        """Whether a line, or its last clause, is an answer other than these labels."""
        if found := self.line(line):
            is_whole = found.is_complete and self._is_announced(line)
            return _differs(found, labels, is_whole)
        if re.fullmatch(rf"[^:=|]+[:=|] ?({'|'.join(YES)})\W*", line):
            return True  # The table goes on, with a word that is no label.
        _, colon, tail = line.rpartition(":")
        if colon and (found := self.line(tail.strip())):
            return _differs(found, labels, is_whole=found.is_complete and not found.in_prose)
        if (announced := _ANSWER_IS.search(line)) and (found := self.line(announced[1])):
            return _differs(found, labels, is_whole=found.is_complete)
        clause = line.rpartition(",")[2].strip()
        ends_a_list = self.vocabulary.word.match(clause) and not _ASIDE.fullmatch(clause)
        found = None if ends_a_list else self.line(clause)
        return bool(found and _differs(found, labels, is_whole=False))

    def line(self, line: str) -> Line | None:
        line = line[bullet.end() :] if (bullet := _BULLET.match(line)) else line
        if found := self._verdicts(line) or self.labels_in(line):
            return found
        if denied := _ABSENT_LIST.match(line):
            listed = self.labels_in(line[denied.end() :])
            return listed and Line(absent=listed.present, is_complete=False)
        if aside := _ASIDE.fullmatch(line):
            said, found = "".join(filter(None, aside.groups()[1:])), self.labels_in(aside[1])
            if found and not _DENIAL.match(said) and not self._conflicts(said, found.present):
                return replace(found, in_prose=True)
        return None

    def labels_in(self, line: str, more: tuple[str, ...] = ()) -> Line | None:
        """A list, bare, after "Emotions:", or as the whole point of a plain sentence."""
        vocabulary, line = self.vocabulary, re.sub(r"[\[\]{}]", " ", line).strip()
        words = vocabulary.word.findall(line)
        parts = re.fullmatch(rf"([^\0]*){_LIST}([^\0]*)", vocabulary.word.sub("\0", line))
        if not parts or not is_filler(" ".join(parts.groups()), more):
            return None
        lead, trail = (part.strip() for part in parts.groups())
        in_prose = bool(trail) or (bool(lead) and not lead.endswith(":"))
        if trail.endswith(":") or (in_prose and not all(w in vocabulary.names for w in words)):
            return None
        labels = vocabulary.listed(words)
        return None if labels is None else Line(labels, in_prose=in_prose)

    def _verdicts(self, line: str) -> Line | None:
        """`joy: yes`, a row of a table, a checkbox, or several such."""
        if box := re.fullmatch(r"\[([x ])\] (.+)", line):
            return self.table({box[2]: "yes" if box[1] == "x" else "no"})
        pair = rf"({self.vocabulary.word.pattern}) ?(?:[:=|?–—-] ?|(?=[✓✔✅✗✘❌]))({_VERDICT})"
        if re.fullmatch(rf"{pair}(?:[,;]? {pair})*", line := line.strip("| ")):
            pairs = re.findall(pair, line)
            return self.table(dict(pairs)) if len(dict(pairs)) == len(pairs) else None
        explained = re.fullmatch(rf"{pair}(?:,| ?[(|]| [-–—]) ?(.+)", line)
        if explained and not explained[2].isdigit():
            found = self.table({explained[1]: explained[2]})
            if found and self.vocabulary.mentioned(explained[3]) <= found.present | found.absent:
                return found
        return None

    def table(self, verdicts: Mapping[str, str]) -> Line | None:
        if not all(verdict in YES + NO for verdict in verdicts.values()):
            return None
        present = self.vocabulary.listed([word for word in verdicts if verdicts[word] in YES])
        absent = self.vocabulary.listed([word for word in verdicts if verdicts[word] in NO])
        if present is None or absent is None:
            return None
        return Line(present, absent, is_complete=any(v in YES for v in verdicts.values()))


class CodeReader(LineReader):
    """Labels by their numbers or masks. A name may stand beside its code, and must then agree."""

    answer_keys = (*LineReader.answer_keys, "number", "mask")

    def __init__(self, vocabulary: Vocabulary, codes: Mapping[str, str]) -> None:
        super().__init__(vocabulary)
        self.codes = codes

    def line(self, line: str) -> Line | None:
        numbers = re.findall(r"-?\d+(?:[.,]\d+)*", line := re.sub(r"^[-•] ", "", line))
        names = [self.vocabulary.names.get(word) for word in self.vocabulary.word.findall(line)]
        meant = {*map(self.codes.get, numbers), *names}
        rest = re.sub(r"[\d()\[\]–—]", " ", self.vocabulary.word.sub(" ", line))
        if not numbers or len(meant) > 1 or not (label := meant.pop()) or not is_filler(rest):
            return None
        if re.search(r"\d [a-z]", self.vocabulary.word.sub("", line).strip()):
            return None  # It counts something.
        return Line(frozenset([label]), in_prose=bool(re.search(r"\w", rest.rpartition(":")[2])))


class OppositeReader(LineReader):
    """The text's own emotion must not be taken for the answer."""

    answer_keys = ("answer", "resposta", "opposite", "opposite emotion", "oposto", "emocao oposta")
    _OPPOSITE = ("opposite", "inverse", "oposto", "oposta")

    def __init__(self, vocabulary: Vocabulary, opposite: Mapping[str, str]) -> None:
        super().__init__(vocabulary)
        self.opposite = opposite

    def labels_in(self, line: str, more: tuple[str, ...] = ()) -> Line | None:
        of = rf"({'|'.join(self._OPPOSITE)}) (?:\w+ )?(?:of|to|de|da|do) ({self.vocabulary.word.pattern})"
        own = re.search(of, line)
        found = super().labels_in(re.sub(of, r"\1", line), self._OPPOSITE)
        if own and found and found.present != {self.opposite.get(self.vocabulary.words[own[2]])}:
            return None
        around = set(re.findall(r"\w+", self.vocabulary.word.sub("", line))) - {"and", "e"}
        return found if not around or around & {*self._OPPOSITE, "answer", "resposta"} else None

    def read(self, text: str) -> Reading | None:
        lead = next(iter(sentences(text)), "")
        is_about_the_text = is_filler(lead) and re.search(r"\bemo[tc]", lead)
        return None if is_about_the_text else super().read(text)
