from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING

from engage_fw import EngageError, Face, Frame, Person, Plugin, hookimpl, is_name
from engage_plugins.privacy.tile_name.tiles import captions_of

if TYPE_CHECKING:
    from engage_plugins.privacy.tile_name.ocr import Line

Texts = frozenset[tuple[str, bool]]  # one tile's lines at one time, and whether each is sure


class TileNameMatcher(Plugin):
    """Finds people by the name on their tile, read with RapidOCR. It makes no face template."""

    infers = ("identity",)
    reusable = True
    matches = ("name",)

    def check(self) -> None:
        if not (find_spec("rapidocr") and find_spec("onnxruntime")):
            raise EngageError(
                "reading names needs RapidOCR; install engage-fw with its `names` extra"
            )

    def load(self) -> None:
        from engage_plugins.privacy.tile_name.ocr import LineReader

        self.reader = LineReader()

    def start(self) -> None:
        self.lines: list[Line] = []
        self.readings: dict[int, set[Texts]] = defaultdict(set)
        self.screens: set[frozenset[Texts]] = set()
        self.own_lines: dict[int, list[Line]] = {}
        self.unnamed_sightings: Counter[int] = Counter()
        self.lost: set[int] = set()  # tracks whose caption went away and was not seen again

    def _needs_reading(self, face: Face) -> bool:
        own = self.own_lines.get(face.track)
        if own:
            return any(line not in self.lines for line in own)
        # A face without a caption is tried ever less often: on its 1st, 2nd, 4th, ... sighting.
        self.unnamed_sightings[face.track] += 1
        return self.unnamed_sightings[face.track].bit_count() == 1

    @hookimpl
    def watch_faces(self, frame: Frame, faces: Sequence[Face]) -> None:
        self.lines = [line for line in self.lines if line.is_in(frame)]
        unread = [face.box for face in faces if self._needs_reading(face)]
        for thorough in False, True:
            if unread:
                self.lines += self.reader.new_lines(frame, unread, self.lines, thorough)
                unread = [
                    box for box in unread if not captions_of(box, [line.box for line in self.lines])
                ]
        boxes = [line.box for line in self.lines]
        self.own_lines = {
            face.track: [self.lines[n] for n in captions_of(face.box, boxes)] for face in faces
        }
        texts = {
            track: frozenset((line.text, line.is_sure) for line in lines)
            for track, lines in self.own_lines.items()
            if lines
        }
        for track, each in texts.items():
            self.readings[track].add(each)
        self.screens.add(frozenset(texts.values()))
        self.lost = (self.lost | self.own_lines.keys() & self.readings.keys()) - texts.keys()

    @hookimpl
    def match_person(self, person: Person) -> dict[int, bool]:
        answers = {
            texts: {is_name(text, person.name or "", sure) for text, sure in texts}
            for each in self.readings.values()
            for texts in each
        }
        # A doubtful name is somebody else's if it was on screen together with the exact one.
        others = {
            texts
            for screen in self.screens
            if any(True in answers[each] for each in screen)
            for texts in screen
        }

        def verdict(texts: Texts) -> bool | None:
            if True in answers[texts]:
                return True
            return None if None in answers[texts] and texts not in others else False

        verdicts = {track: set(map(verdict, each)) for track, each in self.readings.items()}
        return {
            track: True in each
            for track, each in verdicts.items()
            if each in ({True}, {False}) and track not in self.lost
        }
