"""The emotions of emojis, by rules on their Unicode names.

A name describes a picture, so its words cannot be looked up in a lexicon: a "beating heart" is no
beating, and "tears of joy" are no grief. Only faces, hearts and a few gestures carry an emotion.
"""

import re

_FACE = r"(?=.*\b(face|cat|eyes)\b)"
_RULES = (  # The first that fits decides.
    (r"broken heart|wilted flower", ("sadness",)),
    (r"anatomical|mending|smiling face with (horns|tear)|wry smile", ()),
    (r"\bhearts?\b|\bkiss|love letter|hugging", ("joy",)),
    (r"nauseated|vomiting|pile of poo|thumbs down|unamused|rolling eyes", ("disgust",)),
    (r"\b(angry|anger|enraged|pouting)\b|symbols on mouth|steam from nose|middle finger", ("anger",)),
    (r"fearful|screaming in fear|anxious|anguished|worried|grimacing", ("fear",)),
    (r"astonished|hushed|exploding head|flushed|weary cat|^face with open (mouth|eyes)", ("surprise",)),
    (_FACE + r".*(tears of joy|smiling|grinning|beaming|partying|savoring)", ("joy",)),
    (r"laughing|star-struck|party popper|confetti|raising hands|clapping hands", ("joy",)),
    (_FACE + r".*(crying|\bsad\b|disappointed|pensive|frowning|weary)", ("sadness",)),
    (_FACE + r".*(downcast|confounded|persevering|pleading)", ("sadness",)),
    (r"crossed fingers", ("anticipation",)),
    (r"handshake|thumbs up", ("trust",)),
)  # fmt: skip


def emoji_emotions(characters: str) -> tuple[str, ...]:
    """Return the emotions of one emoji. Anything else has none."""
    from emoji import EMOJI_DATA

    data = EMOJI_DATA.get(characters)
    if not data:
        return ()
    name = data["en"].strip(":").replace("_", " ").lower()
    return next((emotions for rule, emotions in _RULES if re.search(rule, name)), ())
