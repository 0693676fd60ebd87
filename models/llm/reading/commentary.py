"""Whether what follows an answer takes it back. This only ever makes an answer unreadable."""

import re
from collections.abc import Mapping

from .vocabulary import NEGATION, Vocabulary

_RETRACTS = re.compile(
    r"\b(correct(ion|ed)|edit|revised|ignore|disregard|scratch|swapped|mistake|by accident|i meant"
    r"|correcao|corrigindo|desconsidere|engano|quis dizer"
    r"|(can ?not|cant|unable to|wont|nao (posso|consigo)) "
    r"(help|assist|comply|analy|classif|label|provide|determin|process|ajud|analis|forne|atend)\w*)\b"
)
_RECONSIDERS = re.compile(
    r"\b(actually|wait|sorry|rather|instead|only|just|remove|second thought|reflection"
    r"|na verdade|pensando|relendo|ou melhor|alias|desculpe|apenas|so|remova)\b"
)
_ADDS = re.compile(
    r"\b(also|too|as well|but|however|real|better|closer|final|answer|opposite|should|second\w*"
    r"|tambem|alem|mas|porem|resposta|opost[oa])\b"
)
_ASSERTS = r"\b(?:is|are|its|feels?|seems?|esta|e|sente|parece) (?:\w+ )?"
_FEW_WORDS = 4


def retracts(line: str) -> bool:
    return bool(_RETRACTS.search(line))


def takes_back(
    line: str,
    answer: frozenset[str],
    vocabulary: Vocabulary,
    codes: Mapping[str, str],
    goes_on: bool,
) -> bool:
    """`goes_on` says that the line looks like one more item of the answer's list."""
    words = vocabulary.word.findall(line)
    coded = {codes[number] for number in re.findall(r"\d+(?:[.,]\d+)*", line) if number in codes}
    named = vocabulary.mentioned(line) | coded
    meant = {vocabulary.words[word] for word in words} & {*vocabulary.labels} | coded
    if (
        retracts(line)
        or coded - answer
        or (meant and meant != answer and _RECONSIDERS.search(line))
    ):
        return True
    for word in words:
        label, spelled = vocabulary.words[word], re.escape(word)
        if label in answer and word in vocabulary.names:
            if re.search(rf"{NEGATION} (\w+ )?{spelled}\b|\b{spelled}\W+(\w+ )?{NEGATION}", line):
                return True
        elif label in meant - answer:
            claim = re.search(rf"{_ASSERTS}{spelled}\b", line)
            if claim and not re.search(NEGATION, line[: claim.end()]):
                return True
    if not named - answer:
        return False
    is_an_item = (
        goes_on or len(line.split()) <= _FEW_WORDS or vocabulary.word.match(line.lstrip("-• "))
    )
    return bool(_ADDS.search(line) or (is_an_item and not re.search(NEGATION, line)))
