"""The instructions for annotators: in Portuguese for Portuguese texts, and else in English."""

from collections.abc import Sequence

from ...core.labels import PORTUGUESE

_RULES = {
    "en": [
        "Read each text, and judge what its author feels, not what you feel.",
        "Under each emotion, write 1 if the text shows it and 0 if it does not. Fill every cell of the row.",
        "{label_count_rule}",
        "Decide the hard texts too. Skipping them would bend the results.",
        "Work from the top, and do not sort the rows before you have finished. You may stop at any row.",
        "Work alone, and leave the ids and the texts as they are.",
    ],
    "pt": [
        "Leia cada texto e avalie o que o autor sente, não o que você sente.",
        "Em cada emoção, escreva 1 se o texto a expressa e 0 se não. Preencha todas as células da linha.",
        "{label_count_rule}",
        "Decida também os textos difíceis. Pulá-los distorceria os resultados.",
        "Siga de cima para baixo e não reordene as linhas antes de terminar. Pode parar em qualquer linha.",
        "Trabalhe sem consultar colegas e não altere os ids nem os textos.",
    ],
}
_RULES_WITHOUT_CELLS = (0, 2, 3)
"""The indices of the rules that also apply in Label Studio."""
_MULTI_LABEL_RULE = {
    "en": "A text may show several emotions, or none.",
    "pt": "Um texto pode expressar várias emoções, ou nenhuma.",
}
_SINGLE_LABEL_RULE = {
    "en": "Each text gets exactly one {yes}.",
    "pt": "Cada texto recebe exatamente um {yes}.",
}
YES_AND_NO = {"en": ("yes", "no"), "pt": ("sim", "não")}
_DEFINITIONS = {
    "anger": {"en": "irritation, outrage or fury", "pt": "irritação, indignação ou fúria"},
    "anticipation": {"en": "looking ahead to something", "pt": "expectativa pelo que está por vir"},
    "disgust": {"en": "revulsion, physical or moral", "pt": "repulsa, física ou moral"},
    "fear": {"en": "worry, anxiety or dread", "pt": "preocupação, ansiedade ou pavor"},
    "joy": {"en": "contentment, fun or delight", "pt": "contentamento, diversão ou euforia"},
    "sadness": {"en": "sorrow, loss or dejection", "pt": "pesar, perda ou desânimo"},
    "surprise": {"en": "astonishment, good or bad", "pt": "espanto, bom ou ruim"},
    "trust": {"en": "faith in someone or something", "pt": "fé em alguém ou em algo"},
}


def instruction_language(corpus_language: str) -> str:
    """Return the language in which the annotators of a corpus are addressed."""
    return "pt" if corpus_language == "pt" else "en"


def build_instructions(
    emotions: Sequence[str], corpus_language: str, single_label: bool, has_cells: bool = True
) -> list[str]:
    """Return the lines of the instructions: numbered rules, a blank line, and the emotions.

    Args:
        emotions: The emotions to label.
        corpus_language: The language of the texts.
        single_label: Whether each text has exactly one of the emotions.
        has_cells: Whether the annotator fills in a spreadsheet, rather than Label Studio's page.
    """
    language = instruction_language(corpus_language)
    rules = _RULES[language]
    yes = "1"
    if not has_cells:
        rules = [rules[index] for index in _RULES_WITHOUT_CELLS]
        yes, _ = YES_AND_NO[language]
    label_count_rules = _SINGLE_LABEL_RULE if single_label else _MULTI_LABEL_RULE
    label_count_rule = label_count_rules[language].format(yes=yes)
    numbered_rules = [
        f"{number}. {rule.format(label_count_rule=label_count_rule)}"
        for number, rule in enumerate(rules, 1)
    ]
    return [*numbered_rules, "", *(_define_emotion(emotion, language) for emotion in emotions)]


def _define_emotion(emotion: str, language: str) -> str:
    """Return an emotion's column name, with its translation and definition where we have them."""
    line = emotion
    if language == "pt" and emotion in PORTUGUESE:
        line += f" ({PORTUGUESE[emotion]})"
    if emotion in _DEFINITIONS:
        line += f": {_DEFINITIONS[emotion][language]}"
    return line
