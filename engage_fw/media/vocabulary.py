"""Telling ordinary words from names, in the language of a text."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

import regex
import stopwordsiso
from simplemma.strategies import DEFAULT_DICTIONARY_FACTORY

# Scripts in which a name can touch the words around it.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}"
WORD = regex.compile(
    rf"(?V1)[\p{{Katakana}}\u30fc]+|[[{UNSPACED}]--[\p{{Katakana}}]]+"
    rf"|[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+(?:['\u2019]t\b)?"
)
DICTIONARY_CODES = {"no": "nb", "hr": "hbs"}
# English words that are common given names too, which the dictionary does not tell.
# fmt: off
GIVEN_NAMES = {
    "amber", "april", "art", "bill", "bob", "chase", "chuck", "crystal", "daisy", "dawn", "dean",
    "don", "drew", "faith", "frank", "gene", "grace", "grant", "guy", "hazel", "heather", "holly",
    "hope", "hunter", "iris", "ivy", "jack", "jade", "jay", "joy", "june", "lily", "mark", "mason",
    "matt", "max", "may", "mike", "miles", "nick", "pat", "pearl", "penny", "ray", "rich", "rob",
    "robin", "rose", "ruby", "sandy", "sue", "summer", "victor", "violet", "will",
}
# fmt: on


class Vocabulary:
    """The words of the language whose function words are most frequent in `text`."""

    def __init__(self, text: str = "") -> None:
        counts = Counter(WORD.findall(text[:100_000].lower()))
        self._language = max(
            ["en", *sorted(stopwordsiso.langs())],
            key=lambda code: sum(counts[w] for w in stopwordsiso.stopwords(code) & counts.keys()),
        )
        self._function_words = stopwordsiso.stopwords(self._language)

    @cached_property
    def _lemmas(self) -> Mapping[str, str]:
        code = DICTIONARY_CODES.get(self._language, self._language)
        try:
            return DEFAULT_DICTIONARY_FACTORY.get_dictionary(code)
        except ValueError:  # with no dictionary, more words pass for names and are hidden
            return {}

    def is_function_word(self, word: str) -> bool:
        """Such as "the", "will" and "first"."""
        return word.lower().replace("\u2019", "'") in self._function_words

    def is_word(self, word: str) -> bool:
        """Whether it means something in lower case, like "mark" and unlike "john"."""
        return self.is_function_word(word) or self._lemmas.get(word.lower(), "").islower()

    def is_proper_noun(self, word: str) -> bool:
        """Whether it is listed with a capital, like "Mark" and "John"."""
        return word.capitalize() in self._lemmas or word.lower() in GIVEN_NAMES

    def is_everyday_word(self, word: str) -> bool:
        """Like `is_word`, but false for "anna" (a coin), which is far more often a name."""
        is_verb = f"{word.lower().removesuffix('e')}ing" in self._lemmas
        return self.is_function_word(word) or (
            self.is_word(word) and (is_verb or not self.is_proper_noun(word))
        )
