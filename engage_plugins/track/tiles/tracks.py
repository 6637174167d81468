"""Tracks across frames seconds apart. In doubt a track ends: it must never change person."""

import itertools
from collections import Counter
from collections.abc import Sequence

from attrs import define, field

from engage_fw import Box, Frame
from engage_fw.crops import Array
from engage_plugins.track.tiles.appearance import Look, has_moved, pattern
from engage_plugins.track.tiles.captions import Caption, captions_below

MISSES_SURVIVED = 2
MOTION_WAIT_S = 1.5  # anyone alive moves a little in this time
LIVE_SHARE = 0.2  # of comparisons; a portrait also changes when somebody passes in front of it
RESHUFFLED_SHARE = 1 / 3
ALL_NEW_SHARE = 1 / 2  # when more tiles change, not even a likeness makes the same person likely


@define(eq=False)
class Track:
    number: int
    look: Look
    anchor: tuple[float, Box, Array]  # when, where and how the face was last compared
    captions: list[Caption] = field(factory=list)
    misses: int = 0

    def lost_its_caption(self, frame: Frame) -> bool:
        overlays = [caption for caption in self.captions if caption.is_overlay]
        lasting = [caption for caption in self.captions if caption.is_in(frame)]
        for caption in lasting:
            caption.is_overlay = True
        # A caption seen only once counts too, if it was the only text and new text replaced it.
        replaced = (
            len(self.captions) == 1
            and not lasting
            and any(
                self.captions[0].box.iou(new.box) > 0.4
                for new in captions_below(frame, self.look.box)
            )
        )
        self.captions = lasting
        return replaced or any(caption not in lasting for caption in overlays)


Links = dict[Look, Track]


class Tracks:
    def __init__(self) -> None:
        self.resumed: dict[int, int] = {}  # by a track begun in doubt, the likely first one
        self._open: list[Track] = []
        self._numbers = itertools.count(1)
        self._shape: tuple[int, ...] = ()
        self._compared: Counter[int] = Counter()
        self._moved: Counter[int] = Counter()

    def stills(self) -> set[int]:
        return {n for n, count in self._compared.items() if self._moved[n] < LIVE_SHARE * count}

    def advance(self, frame: Frame, boxes: Sequence[Box]) -> list[int]:
        if frame.pixels.shape != self._shape:
            self._open, self._shape = [], frame.pixels.shape
        looks = [Look.of(frame, box) for box in boxes]
        links, likely = self._links(frame, looks)
        for track in self._open:
            track.misses += 1
        numbers = []
        for look in looks:
            if look not in links:
                anchor = frame.captured_s, look.box, pattern(frame, look.box)
                links[look] = Track(next(self._numbers), look, anchor)
                self._open.append(links[look])
                if earlier := likely.get(look):
                    first = self.resumed.get(earlier.number, earlier.number)
                    self.resumed[links[look].number] = first
            track = links[look]
            track.look, track.misses = look, 0
            track.captions = track.captions or captions_below(frame, look.box)
            self._compare(track, frame)
            numbers.append(track.number)
        self._open = [track for track in self._open if track.misses <= MISSES_SURVIVED]
        return numbers

    def _links(self, frame: Frame, looks: list[Look]) -> tuple[Links, Links]:
        """The sure and the likely tracks of faces. Those whose tile may have changed hands end."""
        broken = {track for track in self._open if track.lost_its_caption(frame)}
        pairs = self._nearest_pairs(looks)
        likely = {look: track for track, look in pairs if track.look.is_like(look, frame)}
        links = {look: track for look, track in likely.items() if track not in broken}
        broken |= {track for track, look in pairs if look not in links}
        # When many tiles change at once, a look-alike in another of them is no surprise.
        present = sum(not track.misses for track in self._open)
        ended = sum(not track.misses and track not in links.values() for track in self._open)
        if ended >= max(2, RESHUFFLED_SHARE * present):
            links = {
                look: track for look, track in links.items() if self._is_unchanged(track, frame)
            }
            broken = set(self._open) - set(links.values())
        self._open = [track for track in self._open if track not in broken]
        return links, likely if ended <= max(1, ALL_NEW_SHARE * present) else {}

    def _is_unchanged(self, track: Track, frame: Frame) -> bool:
        _, box, before = track.anchor
        return bool(track.captions) or not has_moved(before, pattern(frame, box))

    def _nearest_pairs(self, looks: list[Look]) -> list[tuple[Track, Look]]:
        """Only where neither has a second candidate nearly as close."""
        moves = {
            (t, look): move
            for t in self._open
            for look in looks
            if abs(look.box.x - t.look.box.x) < 2 * t.look.box.h
            and (move := t.look.move_to(look.box)) < 1
        }
        return [
            (track, look)
            for (track, look), move in moves.items()
            if all(
                other > 2 * move
                for (t, each), other in moves.items()
                if (t is track) != (each is look)
            )
        ]

    def _compare(self, track: Track, frame: Frame) -> None:
        since_s, box, before = track.anchor
        if frame.captured_s - since_s >= MOTION_WAIT_S:
            self._compared[track.number] += 1
            self._moved[track.number] += has_moved(before, pattern(frame, box))
            track.anchor = frame.captured_s, track.look.box, pattern(frame, track.look.box)
