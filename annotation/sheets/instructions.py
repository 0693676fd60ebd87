"""What a sheet tells the person who fills it, in Portuguese for Portuguese texts."""

from collections.abc import Sequence

from ...core.labels import PORTUGUESE

_RULES = {
    "en": [
        "Read each text, and judge what its author feels, not what you feel.",
        "Under each emotion, write 1 if the text shows it and 0 if it does not. Fill every cell of the row.",
        "{choice}",
        "Decide the hard texts too. Skipping them would bend the results.",
        "Work from the top, and do not sort the rows before you have finished. You may stop at any row.",
        "Work alone, and leave the ids and the texts as they are.",
    ],
    "pt": [
        "Leia cada texto e avalie o que o autor sente, não o que você sente.",
        "Em cada emoção, escreva 1 se o texto a expressa e 0 se não. Preencha todas as células da linha.",
        "{choice}",
        "Decida também os textos difíceis. Pulá-los distorceria os resultados.",
        "Siga de cima para baixo e não reordene as linhas antes de terminar. Pode parar em qualquer linha.",
        "Trabalhe sem consultar colegas e não altere os ids nem os textos.",
    ],
}
_WITHOUT_CELLS = (0, 2, 3)
_CHOICES = {
    "en": ("A text may show several emotions, or none.", "Each text gets exactly one {yes}."),
    "pt": (
        "Um texto pode expressar várias emoções, ou nenhuma.",
        "Cada texto recebe exatamente um {yes}.",
    ),
}
_MEANINGS = {
    "anger": ("irritation, outrage or fury", "irritação, indignação ou fúria"),
    "anticipation": ("looking ahead to something", "expectativa pelo que está por vir"),
    "disgust": ("revulsion, physical or moral", "repulsa, física ou moral"),
    "fear": ("worry, anxiety or dread", "preocupação, ansiedade ou pavor"),
    "joy": ("contentment, fun or delight", "contentamento, diversão ou euforia"),
    "sadness": ("sorrow, loss or dejection", "pesar, perda ou desânimo"),
    "surprise": ("astonishment, good or bad", "espanto, bom ou ruim"),
    "trust": ("faith in someone or something", "fé em alguém ou em algo"),
}


def instructions(
    emotions: Sequence[str], language: str, single_label: bool, has_cells: bool = True
) -> list[str]:
    in_portuguese = language == "pt"
    own = "pt" if in_portuguese else "en"
    yes = "1" if has_cells else "sim" if in_portuguese else "yes"
    choice = _CHOICES[own][single_label].format(yes=yes)
    rules = [rule.format(choice=choice) for rule in _RULES[own]]
    rules = rules if has_cells else [rules[at] for at in _WITHOUT_CELLS]

    def explained(emotion: str) -> str:
        name = f" ({PORTUGUESE[emotion]})" if in_portuguese and emotion in PORTUGUESE else ""
        meaning = f": {_MEANINGS[emotion][in_portuguese]}" if emotion in _MEANINGS else ""
        return emotion + name + meaning

    return [*(f"{n}. {rule}" for n, rule in enumerate(rules, 1)), "", *map(explained, emotions)]
