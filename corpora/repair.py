"""Repairing HTML escapes and mojibake, and finding the placeholders that are no texts."""

import re
from typing import Any

import polars as pl

_ESCAPE = r"&#?[0-9A-Za-z]+;"
_UNUSUAL = r"\x80-\x9f\xa1-\xab\xad-\xaf\xb1\xb3-\xba\xbc-\xbf€‚ƒ„†‡ˆ‰Š‹ŒŽ•˜™šœžŸ"
_USUAL = r"\xa0¬°²»›‘’“”…–—"
_ANY = f"[{_UNUSUAL}{_USUAL}]"
# What UTF-8 looks like when read as Latin-1, Windows-1252 or Mac Roman. ftfy alone would also take
# sound Portuguese for it, and make IRMÔ of IRMÃ”, and a Chinese character of né¬¬.
_MOJIBAKE = "|".join(
    (
        r"[Â-ô][\x80-\x9f]",
        rf"[ÂÃÄÅ][{_UNUSUAL}]|(?:^|[^A-ZÇ])[ÂÃ][{_USUAL}]",
        rf"â[€‚„†‡ˆ‰˜™šœž–—]{_ANY}|ðŸ|ï[¸»¿]{_ANY}",  # Punctuation, symbols and emojis.
        rf"(?:[Ä-ß]{_ANY}|[à-ï]{_ANY}{_ANY}){{2}}",  # Other scripts.
        r"[√\uf8ff][^\x00-\x7f]|‚Ä",
    )
)
_DAMAGE = f"{_ESCAPE}|{_MOJIBAKE}"
_ONLY_REPAIRS: dict[str, Any] = dict.fromkeys(
    (
        *(
            "remove_terminal_escapes",
            "fix_c1_controls",
            "fix_latin_ligatures",
            "fix_character_width",
        ),
        *("uncurl_quotes", "fix_line_breaks", "fix_surrogates", "remove_control_chars"),
    ),
    False,
) | {"unescape_html": True, "normalization": None}
_PLACEHOLDERS = (
    r"\\?\[ ?(deleted|removed|exclu[ií]do|removido)( by [^\n]{1,120})? ?\\?\]",
    r"<[\w ]{1,30} (omitted|omitid[ao]|ocult[ao]|ocultad[ao])>",
    r"(this message was deleted|you deleted this message)\.?",
    r"(mensagem apagada|es[st]a mensagem foi apagada|você apagou esta mensagem)\.?",
    r"(se eliminó este mensaje|eliminaste este mensaje|este mensaje fue eliminado)\.?",
    r"(image|video|audio|sticker|gif|contact card) omitted",
    r"(imagem|vídeo|áudio|figurinha|gif) (omitid|ocultad)[ao]",
)
_PLACEHOLDER = rf"(?i)^\u200e?(?:{'|'.join(_PLACEHOLDERS)})$"


def repair_text(text: str) -> str:
    """Undoes HTML escapes, and UTF-8 that was encoded twice. It changes nothing else."""
    if not re.search(_DAMAGE, text):
        return text
    import ftfy

    return ftfy.fix_text(text, fix_encoding=bool(re.search(_MOJIBAKE, text)), **_ONLY_REPAIRS)


def repair_texts(texts: pl.Series) -> pl.Series:
    """Applies `repair_text`, in Python only to the texts that show damage."""
    if not len(rows := texts.str.contains(_DAMAGE).arg_true()):
        return texts
    return texts.clone().scatter(rows, list(map(repair_text, texts.gather(rows))))


def are_placeholders(texts: pl.Series) -> pl.Series:
    """Marks what a platform writes in place of a deleted message or of a picture."""
    return texts.str.contains(_PLACEHOLDER).fill_null(False)
