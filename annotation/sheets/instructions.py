"""The instructions that go with a sheet, in the language of its codebook."""

from collections.abc import Sequence

from ...core.codebook import Category, Codebook, question_in

_RULES = {
    "en": [
        "Read each text, and answer this question: {question}",
        "Under each category, write 1 if it applies and 0 if it does not. Fill every cell of the row.",
        "{label_count_rule}",
        "Decide the hard texts too. Skipping them would bend the results.",
        "Work from the top, and do not sort the rows before you have finished. You may stop at any row.",
        "Work alone, and leave the ids and the texts as they are.",
    ],
    "pt": [
        "Leia cada texto e responda a esta pergunta: {question}",
        "Em cada categoria, escreva 1 se ela se aplica e 0 se não. Preencha todas as células da linha.",
        "{label_count_rule}",
        "Decida também os textos difíceis. Pulá-los distorceria os resultados.",
        "Siga de cima para baixo e não reordene as linhas antes de terminar. Pode parar em qualquer linha.",
        "Trabalhe sem consultar colegas e não altere os ids nem os textos.",
    ],
}
_RULES_WITHOUT_CELLS = (0, 2, 3)
"""The indices of the rules that also apply in Label Studio."""
_MULTI_LABEL_RULE = {
    "en": "Several categories may apply to a text, or none.",
    "pt": "Várias categorias podem se aplicar a um texto, ou nenhuma.",
}
_SINGLE_LABEL_RULE = {
    "en": "Each text gets exactly one {yes}.",
    "pt": "Cada texto recebe exatamente um {yes}.",
}
_EXAMPLES = {"en": "Examples", "pt": "Exemplos"}
EXAMPLE_INDENT = "    "
YES_AND_NO = {"en": ("yes", "no"), "pt": ("sim", "não")}


def build_instructions(
    codebook: Codebook, headers: Sequence[str], single_label: bool, has_cells: bool = True
) -> list[str]:
    """Return the lines of the instructions: numbered rules, a blank line, and the categories.

    Args:
        codebook: The guidelines, with exactly the sheet's categories.
        headers: The header of each category's column.
        single_label: Whether each text has exactly one of the categories.
        has_cells: Whether the annotator fills in a spreadsheet, rather than Label Studio's page.
    """
    language = codebook.language or "en"
    templates = _RULES[language]
    yes = "1"
    if not has_cells:
        templates = [templates[index] for index in _RULES_WITHOUT_CELLS]
        yes, _ = YES_AND_NO[language]
    label_count_rules = _SINGLE_LABEL_RULE if single_label else _MULTI_LABEL_RULE
    values = {
        "question": question_in(codebook.question, language),
        "label_count_rule": label_count_rules[language].format(yes=yes),
    }
    rules = [*(template.format(**values) for template in templates), codebook.instructions]
    numbered_rules = [f"{number}. {rule}" for number, rule in enumerate(filter(None, rules), 1)]
    lines = [*numbered_rules, ""]
    for category, header in zip(codebook.categories, headers, strict=True):
        lines.append(_define(category, header, language))
        # An example may be a text of the corpus. Alone in its row, a deletion can take it out.
        lines += [EXAMPLE_INDENT + example for example in category.examples]
    return lines


def _define(category: Category, header: str, language: str) -> str:
    """Return a category's header, with its name if that differs, and its definition."""
    line = header if header == category.name else f"{header} ({category.name})"
    if category.definition:
        line += f": {category.definition}"
    return f"{line.removesuffix('.')}. {_EXAMPLES[language]}:" if category.examples else line
