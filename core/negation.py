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
