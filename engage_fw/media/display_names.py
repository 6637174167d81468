"""The parts of the name that someone shows in a call, such as "Dr. Ana Ruiz | Sales (she/her)"."""

import re

TITLES = {"dr", "prof", "mr", "mrs", "ms", "mx"}
# fmt: off
DEVICES = {
    "android", "computer", "galaxy", "handy", "imac", "ipad", "iphone", "laptop", "macbook",
    "mobile", "pc", "phone", "pixel", "redmi", "samsung", "tablet",
}
PARTICLES = {
    "al", "bin", "da", "de", "del", "della", "den", "der", "di", "do", "dos", "du", "el", "la",
    "le", "ter", "van", "von", "y",
}
# fmt: on
ASIDE = r"[(\[\uff08].*?(?:[)\]\uff09]|$)"  # "(host)", "(she/her)", perhaps cut off
SEPARATOR = r"\s[-\u2013\u2014]\s|[,|/@:]"
POSSESSIVE = r"['\u2019]s\b"


def segments(display_name: str) -> list[str]:
    """The stretches between separators, then those in brackets. The first is usually the name."""
    text = re.sub(POSSESSIVE, "", display_name)
    text = re.sub(r"^([^\s,]+),\s*", r"\1 ", text)  # "Ruiz, Ana" is one name
    found = [*re.split(SEPARATOR, re.sub(ASIDE, " ", text)), *re.findall(ASIDE, text)]
    return [part for each in found if (part := each.strip(" ()[]\uff08\uff09"))]
