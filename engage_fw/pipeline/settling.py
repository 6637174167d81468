"""What takes whole tracks to tell: who is a picture, who presents, and who looks away."""

from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from types import MappingProxyType
from typing import Any

from attrs import evolve

from engage_fw.plugins.manager import PluginManager
from engage_fw.records.faces import FaceRecord, FrameRecord
from engage_fw.records.frames import Tile
from engage_fw.records.timeline import Observations


def settled(
    plugins: PluginManager, observations: Observations, named_presenter: Set[int] = frozenset()
) -> list[FrameRecord]:
    """The frames with `counted`, `role`, `looking_away` and `cameras_off` filled in."""
    stills = set().union(*plugins.ask_all("find_still_tracks"))
    first = dict(ChainMap(*plugins.ask_all("find_resumed_tracks")))
    frames = _changed(
        observations.frames, lambda f: {"counted": False} if f.track in stills else {}
    )
    live = evolve(observations, frames=tuple(frames))
    found = plugins.ask_all("find_presenters", observations=live, resumed=MappingProxyType(first))
    presenters = set(named_presenter).union(*found)
    presenting = {"counted": False, "role": "presenter"}
    frames = _changed(frames, lambda face: presenting if face.track in presenters else {})
    return _with_attention(plugins, list(map(_with_cameras_off, frames)), first)


def _changed(
    frames: Iterable[FrameRecord], changes: Callable[[FaceRecord], Mapping[str, Any]]
) -> list[FrameRecord]:
    def changed(face: FaceRecord) -> FaceRecord:
        return evolve(face, **values) if (values := changes(face)) else face

    return [evolve(frame, faces=tuple(map(changed, frame.faces))) for frame in frames]


def _with_cameras_off(frame: FrameRecord) -> FrameRecord:
    """Add the audience's tiles that have a track but no live face, and drop their hidden faces."""
    layout = frame.layout
    if layout is None:
        return frame
    faces_in = defaultdict(list)
    for face in frame.faces:
        faces_in[layout.tile_of(face.box)].append(face)

    def is_off(tile: Tile, faces: list[FaceRecord]) -> bool:
        if any(face.counted or face.role == "presenter" for face in faces):
            return False
        # One still face is a profile photo. In a tile like no other, it may be on a slide.
        has_peers = any(
            other != tile and 0.8 < other.box.h / tile.box.h < 1.25 for other in layout.tiles
        )
        return not tile.camera_on or (len(faces) == 1 and has_peers)

    off = {tile for tile, faces in faces_in.items() if tile and is_off(tile, faces)}
    gone = [
        f
        for tile, faces in faces_in.items()
        if tile and not tile.camera_on
        for f in faces
        if f.hidden
    ]
    faces = tuple(face for face in frame.faces if face not in gone)
    count = None if frame.cameras_off is None else frame.cameras_off + len(off)
    return evolve(frame, faces=faces, cameras_off=count)


def _with_attention(
    plugins: PluginManager, frames: list[FrameRecord], first: Mapping[int, int]
) -> list[FrameRecord]:
    if not (plugins.serving("judge_attention") or plugins.serving("judge_looking_away")):
        return frames
    people = defaultdict(list)
    for face in (face for frame in frames for face in frame.faces):
        people[first.get(face.track, face.track)].append(face)
    verdicts = {person: iter(_looking_away(plugins, faces)) for person, faces in people.items()}
    return _changed(
        frames, lambda face: {"looking_away": next(verdicts[first.get(face.track, face.track)])}
    )


def _looking_away(plugins: PluginManager, faces: list[FaceRecord]) -> list[bool | None]:
    """For one person. A hidden face looks away, unless the plugin says otherwise."""
    if plugins.serving("judge_attention"):
        verdicts = plugins.analyze("judge_attention", faces=faces)
    else:
        poses = [face.pose for face in faces if face.pose]
        by_pose = iter(plugins.analyze("judge_looking_away", poses=poses))
        verdicts = [next(by_pose) if face.pose else None for face in faces]
    return [
        True if verdict is None and face.hidden else verdict
        for face, verdict in zip(faces, verdicts, strict=True)
    ]
