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

_CONTRACTED_VERBS = "ai are ca could did does do had has have is must need should was were wo would"
"""The English stems that take n't, which posts often write as nt."""
_FURTHER_NEGATIONS = {
    "ca": {"ningú", "res", "tampoc"},
    "de": {"niemand", "nichts", "niemals", "keiner", "keinem", "keines", "weder"},
    "en": {
        *(f"{verb}nt" for verb in _CONTRACTED_VERBS.split()),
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
    """Return the negations to look for without a parser.

    Besides `NEGATIONS`, these are negative pronouns, informal spellings, and all of them with a
    stretched last letter, as in "nãooo".
    """
    words = NEGATIONS.get(language, set()) | _FURTHER_NEGATIONS.get(language, set())
    return words | {word + word[-1] * repeats for word in words for repeats in range(2, 12)}
