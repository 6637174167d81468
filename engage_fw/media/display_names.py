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
# Labels that stand for anybody, in the languages of the common call software.
ANONYMOUS = re.compile(
    r"(?i)speaker|spk|unknown|unidentified|anonymous|guest|participant[es]?|attendee|user|caller"
    r"|audience|student|host|moderator|presenter|interviewer|voice|(?:wo)?man|(?:fe)?male|zoom"
    r"|(?:board|class)?room|office|conference|meeting|audio|you|all|sprecher(?:in)?|teilnehmer(?:in)?"
    r"|unbekannt|gast|raum|orador|hablante|invitad[oa]|desconocid[oa]|usuario|sala|falante"
    r"|convidad[oa]|locuteur|intervenant|orateur|invité|inconnu|salle|relatore|oratore|ospite"
    r"|spreker|спикер|докладчик|участник|гость|話者|発言者|スピーカー|ゲスト|会議室|发言人|说话人"
    r"|發言人|会议室|화자|발표자|참석자"
)
ASIDE = r"[(\[\uff08].*?(?:[)\]\uff09]|$)"  # "(host)", "(she/her)", perhaps cut off
SEPARATOR = r"\s[-\u2013\u2014]\s|[,|/@:]"
POSSESSIVE = r"['\u2019]s\b"


def segments(display_name: str) -> list[str]:
    """The stretches between separators, then those in brackets. The first is usually the name."""
    text = re.sub(POSSESSIVE, "", display_name)
    text = re.sub(r"^([^\s,]+),\s*", r"\1 ", text)  # "Ruiz, Ana" is one name
    found = [*re.split(SEPARATOR, re.sub(ASIDE, " ", text)), *re.findall(ASIDE, text)]
    return [part for each in found if (part := each.strip(" ()[]\uff08\uff09"))]
