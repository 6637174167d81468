"""Privacy profiles: what a run may infer, look at and report."""

from collections.abc import Iterable

from attrs import evolve, frozen

from engage_fw.errors import unknown
from engage_fw.records.faces import FaceRecord, FrameRecord


@frozen
class Profile:
    name: str
    forbids: frozenset[str] = frozenset()
    video: bool = True
    fewest_people: int = 1  # behind any figure

    def thinned(self, frames: Iterable[FrameRecord]) -> list[FrameRecord]:
        """Without the frames, and the measures within a frame, that rest on too few people."""
        if self.fewest_people == 1:
            return list(frames)
        return [
            evolve(frame, faces=self._thinned_faces(frame.counted))
            for frame in frames
            if len(frame.counted) >= self.fewest_people
        ]

    def _thinned_faces(self, faces: list[FaceRecord]) -> tuple[FaceRecord, ...]:
        measures = ("pose", "looking_away", "yawning", "emotion", "action_units", "landmarks")
        scarce = {
            measure: None
            for measure in measures
            if sum(getattr(face, measure) is not None for face in faces) < self.fewest_people
        }
        return tuple(evolve(face, **scarce) for face in faces)  # type: ignore[arg-type]


PROFILES = {
    profile.name: profile
    for profile in (
        Profile("standard"),
        Profile("strict", forbids=frozenset({"identity"}), fewest_people=5),
        Profile("no-emotion", forbids=frozenset({"emotion", "engagement"})),
        Profile("audio-only", video=False),
    )
}


def strictest(names: Iterable[str]) -> Profile:
    """The profile with every restriction of those named."""
    wanted = set(names)
    if strangers := wanted - PROFILES.keys():
        raise unknown("privacy profile", min(strangers), PROFILES)
    tight = [PROFILES[name] for name in PROFILES if name in wanted - {"standard"}] or [
        PROFILES["standard"]
    ]
    return Profile(
        "+".join(profile.name for profile in tight),
        frozenset().union(*(profile.forbids for profile in tight)),
        all(profile.video for profile in tight),
        max(profile.fewest_people for profile in tight),
    )
