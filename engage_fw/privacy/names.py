"""Whether a caption, as OCR read it, is a given name."""

import re
import unicodedata
from difflib import SequenceMatcher

# Signs that OCR takes for each other.
LOOKALIKES = {"rn": "m", "vv": "w", "i": "l", "1": "l", "!": "l", "0": "o", "5": "s"}
UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})
TITLES = {"dr", "prof", "mr", "mrs", "ms", "mx"}
ASIDE = r"[(\[].*?(?:[)\]]|$)"  # "(host)", "(she/her)", perhaps cut off
SEPARATOR = r"\s[-\u2013\u2014]\s|[,|/@:]"
CUT_OFF = r"\.{2,}\s*$"
SIMILAR = 0.8


def _plain(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.casefold()).translate(UNDECOMPOSED)
    return "".join(sign for sign in decomposed if not unicodedata.combining(sign))


def _words(text: str) -> list[str]:
    """Spelt so that OCR's usual slips make no difference."""
    words = [word for word in re.findall(r"[^\W_]+|!", text) if word not in TITLES]
    return [
        re.sub("|".join(LOOKALIKES), lambda found: LOOKALIKES[found[0]], word) for word in words
    ]


def _without_asides(text: str) -> str:
    return re.sub(ASIDE, " ", _plain(text)).strip() or _plain(text)


def is_name(caption: str, name: str, spelling_is_sure: bool = False) -> bool | None:
    """None where it might be: a part of the name or, unless the spelling is sure, a near miss."""
    wanted, shown = _words(_without_asides(name)), _without_asides(caption)
    joined, seen = "".join(wanted), _words(shown)
    readings = [seen, *map(_words, re.split(SEPARATOR, shown))]
    if any("".join(words) == joined or sorted(words) == sorted(wanted) for words in readings):
        return True
    everything = "".join(_words(_plain(caption)))
    doubts = (
        re.search(CUT_OFF, shown) and joined.startswith("".join(seen)[:-1]),
        set(seen) <= set(wanted) or set(wanted) <= set(_words(_plain(caption))),
        len(joined) >= 6 and joined in everything,
        len(everything) >= 3 and everything in joined,
        not spelling_is_sure
        and any(
            SequenceMatcher(None, "".join(words), joined).ratio() >= SIMILAR for words in readings
        ),
    )
    return None if any(doubts) else False
