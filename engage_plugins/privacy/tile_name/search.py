"""From the captions that were read to a verdict on each track and tile, for one name."""

from collections import defaultdict
from enum import StrEnum
from functools import cache

from rapidfuzz import fuzz, utils

from engage_fw import Tile, is_name
from engage_plugins.privacy.tile_name.captions import Caption
from engage_plugins.privacy.tile_name.history import History
from engage_plugins.privacy.tile_name.suspicions import under_other_names, unnamed_company

RESEMBLES = 60  # percent of the letters, for a caption that is hard to read


class Doubt(StrEnum):
    NO_TILE = "They were in no tile of a call, so no name belongs to them. List people by photo."
    UNREAD = (
        "The name on their tile was missing or could not be read. Record with the names shown and "
        "at a higher resolution, or list people by photo."
    )
    SIMILAR = (
        "Their tile's name may be a listed one in another form, or names only a device or a guest. "
        "Ask people to show their full names."
    )
    SHARED = "They shared a tile, and its name is only one person's. List people by photo."
    RENAMED = "They may be a listed person whose tile had another name at that time."


Answer = bool | Doubt


def _resembles(text: str, other: str) -> bool:
    return fuzz.ratio(text, other, processor=utils.default_process) >= RESEMBLES


def _answer(caption: Caption | None, name: str, opted_in: bool) -> Answer:
    if caption is None:
        return Doubt.UNREAD
    reading = caption.reading
    found = is_name(reading.text, name, reading.is_exact)
    if not reading.is_sure:
        if opted_in or not (found or _resembles(reading.text, name)):
            return Doubt.UNREAD
        return found or Doubt.SIMILAR
    is_cut_short = len(caption.line) > len(reading.text) + 2
    if found is False and is_cut_short and is_name(caption.line, name, True) is not False:
        return Doubt.SIMILAR
    return Doubt.SIMILAR if found is None else found


class Search:
    """Letting someone in takes their exact name. Clearing takes a sure name that is another's."""

    def __init__(self, history: History, name: str, opted_in: bool) -> None:
        self._history, self._opted_in = history, opted_in
        answer = cache(lambda caption: _answer(caption, name, opted_in))
        self._answers = {s: answer(s.caption) for screen in history.screens for s in screen}
        self._sightings = history.sightings_by_track()
        self._company = unnamed_company(history)
        if not opted_in:
            self._clear_those_seen_beside_them()
            theirs = {s for s, each in self._answers.items() if each is True}
            similar = {s for s, each in self._answers.items() if each is Doubt.SIMILAR}
            renamed = under_other_names(history, theirs, similar)
            self._answers |= dict.fromkeys(renamed, Doubt.RENAMED)
        self.tracks = {track: self._of_track(track) for track in history.tracks}

    def _clear_those_seen_beside_them(self) -> None:
        """One person is not in two tiles at once, unless both show the same camera."""
        history, beside = self._history, defaultdict(set)
        for screen in history.screens:
            own = [t for s in screen if self._answers[s] is True for t in s.tracks]
            if any(map(history.is_live, own)):
                for track in (t for s in screen if self._answers[s] is not True for t in s.tracks):
                    beside[track].update(own)
        for track, own_tracks in beside.items():
            similar = [s for s in self._sightings[track] if self._answers[s] is Doubt.SIMILAR]
            is_doubtful = similar or track in self._company
            if is_doubtful and history.likeness([track], sorted(own_tracks)) != 2:
                self._company.discard(track)
                self._answers |= {s: False for s in similar if s.key}

    def _of_track(self, track: int) -> Answer:
        answers = {self._answers[sighting] for sighting in self._sightings[track]}
        if True in answers and not self._opted_in:
            return True
        if not answers:
            return Doubt.NO_TILE
        answers.discard(Doubt.UNREAD)
        if doubts := {each for each in answers if isinstance(each, Doubt)}:
            return min(doubts)
        if len(answers) != 1:
            return Doubt.RENAMED if answers else Doubt.UNREAD
        (answer,) = answers
        return Doubt.SHARED if track in self._company and answer == self._opted_in else answer

    def tiles(self) -> dict[tuple[float, Tile], bool]:
        """A tile whose caption is hidden or hard to read has the verdict of the face in it."""
        verdicts = {}
        names = {
            track: {s.caption.reading.text for s in sightings if s.caption and s.key}
            for track, sightings in self._sightings.items()
        }
        for sighting, answer in self._answers.items():
            if answer is Doubt.UNREAD and len(sighting.tracks) == 1:
                track, text = sighting.tracks[0], sighting.caption and sighting.caption.reading.text
                if not text or any(_resembles(text, name) for name in names[track]):
                    answer = self.tracks[track]
            if isinstance(answer, bool):
                verdicts[sighting.time_s, sighting.tile] = answer
        return verdicts
