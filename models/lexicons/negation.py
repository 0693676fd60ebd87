"""Words that negate what follows them."""

NEGATIONS = {
    "ca": {"no", "mai", "ni", "sense"},
    "de": {"nicht", "nie", "kein", "keine", "keinen", "ohne"},
    "en": {"no", "not", "never", "nor", "neither", "without", "cannot", "n't", "dont", "didnt"},
    "es": {"no", "nunca", "ni", "sin", "jamás"},
    "fr": {"pas", "jamais", "ni", "sans"},
    "it": {"non", "mai", "né", "senza"},
    "nl": {"niet", "nooit", "geen", "zonder"},
    "pt": {"não", "nao", "ñ", "nunca", "nem", "sem", "jamais"},
}
CONTRASTS = {"but", "mas", "porém", "pero", "però", "aber", "ma", "maar"}
"""A negation does not reach past these."""

_VERBS = "ai are ca could did does do had has have is must need should was were wo would"
_IN_RUNNING_TEXT = {
    "ca": {"ningú", "res", "tampoc"},
    "de": {"niemand", "nichts", "niemals", "keiner", "keinem", "keines", "weder"},
    "en": {
        *(f"{verb}nt" for verb in _VERBS.split()),
        *("nobody", "noone", "none", "nothing", "nowhere", "hardly", "barely", "scarcely"),
    },
    "es": {"nadie", "nada", "ningún", "ninguna", "ninguno", "tampoco", "jamas"},
    "fr": {"rien", "aucun", "aucune"},
    "it": {"nessuno", "nessun", "nessuna", "niente", "nulla", "neanche"},
    "nl": {"niemand", "niets", "nergens"},
    "pt": {
        *("n", "nn", "naum", "nãum", "nâo", "naõ"),
        *("ninguém", "ninguem", "ngm", "nada", "nenhum", "nenhuma", "tampouco"),
    },
}


def negating_words(language: str) -> set[str]:
    """For readers without a parser: also negative pronouns, and spellings of posts and chats."""
    words = NEGATIONS.get(language, set()) | _IN_RUNNING_TEXT.get(language, set())
    return words | {word + word[-1] * more for word in words for more in range(2, 12)}  # nãooo
