"""The gate before analysis. Plugins name what to exclude; this enforces the union."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from attrs import evolve, frozen

from engage_fw.errors import MediaError, PrivacyError
from engage_fw.logs import log
from engage_fw.media.pictures import read_picture
from engage_fw.plugins.manager import PluginManager
from engage_fw.privacy import blanking
from engage_fw.records.faces import Detection, Face
from engage_fw.records.frames import Box, Frame
from engage_fw.records.people import Person
from engage_fw.records.report import PrivacySummary
from engage_fw.records.rules import Rules

REGION_SHARE = 0.2  # of a face in an excluded region, from which the rest of it is dropped too
OPT_IN_SHARE = 0.75  # of a face that must lie in a region for that to admit it

Tracked = Mapping[int, Detection]  # the faces of one frame, by track


@frozen
class LastSeen(Detection):
    """Where someone's face was before it went out of sight, though they are still there."""


@frozen
class Admission:
    """A frame as analyzers may see it, and the faces in it that they may be given.

    `cameras_off` counts the tiles that are off, have no track, and are surely of nobody excluded.
    """

    frame: Frame
    faces: Tracked
    cameras_off: int | None = None


def visible_faces(frame: Frame, tracked: Tracked) -> list[Face]:
    return [
        Face(frame, found.box, found.score, found.points, track)
        for track, found in tracked.items()
        if not isinstance(found, LastSeen)
    ]


def _with_portraits(person: Person, detector: PluginManager) -> Person:
    portraits = []
    for number, path in enumerate(person.photos, 1):
        try:
            frame = read_picture(path)
        except MediaError as error:
            cause = str(error).replace(str(path), f"photo {number}")
            raise PrivacyError(f"{person.label}: {cause}") from None
        found = detector.analyze("detect_faces", frames=[frame])[0] or []
        if len(found) != 1:
            raise PrivacyError(
                f"{person.label}: photo {number} must show one face, "
                f"and shows {len(found) or 'no'} faces"
            )
        portraits += visible_faces(frame, {0: found[0]})
    return evolve(person, portraits=tuple(portraits))


class Gate:
    def __init__(self, rules: Rules, plugins: PluginManager) -> None:
        self.rules, self._plugins = rules, plugins
        self._portraits: dict[Person, Person] = {}
        self._verdicts: dict[Person, list[Mapping[int, bool]]] = {}
        self._banned: set[int] = set()
        self._times: list[float] = []
        self._seen: list[Tracked] = []
        self._present: list[dict[int, Box]] = []
        self._uncleared = 0

    @property
    def identifies(self) -> bool:
        """Whether a first pass must see every track before anything is analysed."""
        return any(
            self._plugins.serving(hook)
            for hook in ("watch_faces", "exclude_tracks", "match_person")
        )

    def enrol(self) -> None:
        """Find the one face of each photo, before the recording is decoded."""
        people = self.rules.sought if self.identifies else []
        self._portraits = {person: person for person in people}
        if any(person.photos for person in people):
            # The run's own detector may keep state, and a photo is no frame of the recording.
            with self._plugins.separate("face") as detector:
                self._portraits = {person: _with_portraits(person, detector) for person in people}

    def _regions(self, frame: Frame, people: Iterable[Person]) -> list[Box]:
        return [p.region.box_in(frame) for p in people if p.region and p.applies_at(frame.time_s)]

    def _excluded_regions(self, frame: Frame) -> list[Box]:
        named = self._plugins.ask_all("exclude_regions", frame.time_s, time_s=frame.time_s)
        from_plugins = [region.box_in(frame) for regions in named for region in regions]
        return self._regions(frame, self.rules.opted_out) + from_plugins

    def blank_regions(self, frame: Frame) -> Frame:
        """The first thing done to a decoded frame."""
        for people in self.rules.opt_in_lists:
            if not any(person.methods for person in people):
                frame = blanking.blanked_except(frame, self._regions(frame, people))
        return blanking.blanked(frame, self._excluded_regions(frame))

    def watch(self, frame: Frame, tracked: Tracked) -> None:
        self._times.append(frame.time_s)
        self._seen.append(tracked)
        faces = tuple(visible_faces(frame, tracked))
        self._plugins.ask_all("watch_faces", frame.time_s, frame=frame, faces=faces)

    def decide(self, continuous: bool) -> None:
        """Close the first pass. `continuous` frames are moments of one recording."""
        self._banned = {
            track for tracks in self._plugins.ask_all("exclude_tracks") for track in tracks
        }
        for person, enrolled in self._portraits.items():
            matchers = [
                p
                for p in self._plugins.serving("match_person")
                if person.methods & set(p.kind.matches)
            ]
            self._verdicts[person] = [
                self._plugins.call(p, "match_person", person=enrolled) for p in matchers
            ]
        self._portraits.clear()
        self._present = self._with_misses_filled() if continuous else [{} for _ in self._seen]
        for person in self.unmatched:
            log.warning(
                f"{person.label} was never matched; if they took part, "
                "check with `engage privacy check`"
            )

    def _with_misses_filled(self) -> list[dict[int, Box]]:
        """Where each track may be in each frame: a detector misses a head that is turned away."""
        sightings: dict[int, dict[int, Box]] = defaultdict(dict)
        for index, tracked in enumerate(self._seen):
            for track, detection in tracked.items():
                sightings[track][index] = detection.box
        present: list[dict[int, Box]] = [{} for _ in self._seen]
        for track, boxes in sightings.items():
            box = boxes[min(boxes)]
            for index in range(max(0, min(boxes) - 1), min(len(present), max(boxes) + 2)):
                box = present[index][track] = boxes.get(index, box)
        return present

    def _is(self, person: Person, track: int) -> bool | None:
        """True if any plugin says so, False only if all that were asked deny it."""
        answers = [verdicts.get(track) for verdicts in self._verdicts.get(person, [])]
        if any(answers):
            return True
        return None if None in answers or (person.methods and not answers) else False

    def _allows(self, frame: Frame, track: int, box: Box) -> bool | None:
        """None: the face cannot be cleared, which leaves it out just as False does."""
        if track in self._banned:
            return False
        now = frame.time_s
        refusals = [self._is(p, track) for p in self.rules.opted_out if p.applies_at(now)]
        for people in self.rules.opt_in_lists:
            answers = [self._is_surely(p, track) for p in people if p.applies_at(now)]
            answers += [
                box.share_in(region) >= OPT_IN_SHARE for region in self._regions(frame, people)
            ]
            refusals.append(False if any(answers) else None if None in answers else True)
        return False if any(refusals) else None if None in refusals else True

    def _is_surely(self, person: Person, track: int) -> bool | None:
        """As `_is`, but plugins that contradict each other admit nobody."""
        denied = any(verdicts.get(track) is False for verdicts in self._verdicts.get(person, []))
        verdict = self._is(person, track)
        return None if verdict and denied else verdict

    def admit(self, frame: Frame, tracked: Tracked) -> Admission:
        """Leave out, and blank, every face that is not cleared. `frame` has its regions blanked."""
        regions = self._excluded_regions(frame)
        verdicts = {
            track: sum(d.box.share_in(region) for region in regions) < REGION_SHARE
            and self._allows(frame, track, d.box)
            for track, d in tracked.items()
        }
        self._uncleared += sum(
            verdicts[face.track] is None for face in visible_faces(frame, tracked)
        )
        shown = {track: tracked[track] for track, verdict in verdicts.items() if verdict}
        hidden = [tracked[track].box for track in tracked.keys() - shown.keys()]
        hidden += self._undetected(frame, tracked)
        fewest = self.rules.profile.fewest_people
        if fewest > 1 and sum(frame.may_be_live(d.box) for d in shown.values()) < fewest:
            hidden, shown = hidden + [d.box for d in shown.values()], {}
        blanked = self._without(frame, hidden, [d.box for d in shown.values()])
        return Admission(blanked, shown, self._cameras_off(frame, tracked, regions))

    def _cameras_off(self, frame: Frame, tracked: Tracked, regions: Sequence[Box]) -> int | None:
        if frame.layout is None:
            return None
        now, layout = frame.time_s, frame.layout
        sought = (p for p in self.rules.opted_out if p.methods and p.applies_at(now))
        if self.rules.plugins or not all(any(self._is(p, t) for t in tracked) for p in sought):
            return 0  # any of the tiles may be that of someone excluded
        owned = {layout.tile_of(each.box) for each in tracked.values()}
        return sum(
            sum(tile.box.share_in(region) for region in regions) < REGION_SHARE
            and all(
                any(tile.box.share_in(r) >= OPT_IN_SHARE for r in self._regions(frame, people))
                for people in self.rules.opt_in_lists
            )
            for tile in layout.tiles
            if not tile.camera_on and tile not in owned
        )

    def _without(self, frame: Frame, hidden: Sequence[Box], shown: Sequence[Box]) -> Frame:
        if self.rules.opt_in_lists:
            frame = blanking.blanked_except(frame, [box.grown(0.35, 0.35, 0.35) for box in shown])
        return blanking.without_people(frame, hidden, shown)

    def _undetected(self, frame: Frame, tracked: Tracked) -> list[Box]:
        if not self._present:
            return []
        return [
            box
            for track, box in self._present[bisect_left(self._times, frame.time_s)].items()
            if track not in tracked
            and not self._allows(frame, track, box)
            and not any(d.box.share_in(box.grown(0.3, 0.3, 0.3)) for d in tracked.values())
        ]

    def admit_between(self, frame: Frame, faces: Sequence[Face]) -> tuple[Frame, list[Face]]:
        """Of a moment between two sampled frames, show just the place of those cleared `faces`.

        After identification that takes a track on both sides, as tiles may have moved meanwhile.
        """
        if not self.rules.excludes_anyone:
            return frame, list(faces)
        hidden: list[Box] = []
        if self.identifies:
            index = bisect_left(self._times, frame.time_s)
            sides = self._seen[max(0, index - 1) : index + 1]
            faces = [f for f in faces if len(sides) == 2 and all(f.track in side for side in sides)]
            hidden = [
                d.box
                for side in sides
                for t, d in side.items()
                if not self._allows(frame, t, d.box)
            ]
        faces = [face for face in faces if self._allows(frame, face.track, face.box)]
        frame = blanking.blanked_except(
            self.blank_regions(frame), [f.box.grown(0.5, 0.5, 0.5) for f in faces]
        )
        return blanking.without_people(frame, hidden, [face.box for face in faces]), faces

    @property
    def unmatched(self) -> list[Person]:
        return [
            person
            for person, answers in self._verdicts.items()
            if answers
            and person is not self.rules.presenter
            and not any(any(verdicts.values()) for verdicts in answers)
        ]

    @property
    def named_presenter(self) -> set[int]:
        """The tracks of the presenter whom the user named."""
        person = self.rules.presenter
        answers = self._verdicts.get(person, []) if person else []
        return {track for verdicts in answers for track, is_them in verdicts.items() if is_them}

    @property
    def summary(self) -> PrivacySummary:
        rules = self.rules
        opt_in = bool(rules.opt_in_lists)
        return PrivacySummary(
            rules.profile.name,
            opt_in,
            len(rules.people),
            len(self.unmatched),
            self._uncleared,
            rules.consent_stamps,
        )
