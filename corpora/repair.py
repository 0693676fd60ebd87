"""Repairing HTML escapes and mojibake, and detecting the placeholders of missing messages."""

import re
from typing import Any

import polars as pl

_HTML_ESCAPE = r"&#?[0-9A-Za-z]+;"
# The characters that UTF-8 continuation bytes turn into, by whether sound text has them too.
_UNUSUAL = r"\x80-\x9f\xa1-\xab\xad-\xaf\xb1\xb3-\xba\xbc-\xbf€‚ƒ„†‡ˆ‰Š‹ŒŽ•˜™šœžŸ"
_USUAL = r"\xa0¬°²»›‘’“”…–—"
_ANY = f"[{_UNUSUAL}{_USUAL}]"
# What UTF-8 looks like when read as Latin-1, Windows-1252 or Mac Roman. ftfy alone would also "repair"
# sound Portuguese: it turns IRMÃ” into IRMÔ, and né¬¬ into a Chinese character.
_MOJIBAKE = "|".join(
    (
        r"[Â-ô][\x80-\x9f]",
        rf"[ÂÃÄÅ][{_UNUSUAL}]|(?:^|[^A-ZÇ])[ÂÃ][{_USUAL}]",
        rf"â[€‚„†‡ˆ‰˜™šœž–—]{_ANY}|ðŸ|ï[¸»¿]{_ANY}",  # Punctuation, symbols and emojis.
        rf"(?:[Ä-ß]{_ANY}|[à-ï]{_ANY}{_ANY}){{2}}",  # Other scripts.
        r"[√\uf8ff][^\x00-\x7f]|‚Ä",
    )
)
_DAMAGE = f"{_HTML_ESCAPE}|{_MOJIBAKE}"
_FTFY_OPTIONS: dict[str, Any] = {
    "unescape_html": True,
    # Everything else that ftfy does by default would change sound texts too.
    "fix_c1_controls": False,
    "fix_character_width": False,
    "fix_latin_ligatures": False,
    "fix_line_breaks": False,
    "fix_surrogates": False,
    "normalization": None,
    "remove_control_chars": False,
    "remove_terminal_escapes": False,
    "uncurl_quotes": False,
}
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
    """Undo HTML escapes and doubly encoded UTF-8, and change nothing else."""
    if not re.search(_DAMAGE, text):
        return text
    import ftfy

    return ftfy.fix_text(text, fix_encoding=bool(re.search(_MOJIBAKE, text)), **_FTFY_OPTIONS)


def are_damaged(texts: pl.Series) -> pl.Series:
    """Return a mask of the texts that `repair_text` may change."""
    return texts.str.contains(_DAMAGE)


def repair_texts(texts: pl.Series) -> pl.Series:
    """Apply `repair_text` to a series. Only the texts that show damage pass through Python."""
    damaged = are_damaged(texts).arg_true()
    if not len(damaged):
        return texts
    return texts.clone().scatter(damaged, list(map(repair_text, texts.gather(damaged))))


def are_placeholders(texts: pl.Series) -> pl.Series:
    """Return a mask of the texts that a platform wrote in place of a deleted message or of media."""
    return texts.str.contains(_PLACEHOLDER).fill_null(False)
