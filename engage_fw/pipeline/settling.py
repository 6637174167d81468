"""What takes whole tracks to tell: who is a picture, who presents, and who looks away."""

from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from attrs import evolve

from engage_fw.plugins.manager import PluginManager
from engage_fw.records.faces import FaceRecord, FrameRecord
from engage_fw.records.timeline import Observations


def settled(plugins: PluginManager, observations: Observations) -> list[FrameRecord]:
    """The frames with `counted`, `role`, `looking_away` and `cameras_off` filled in."""
    stills = set().union(*plugins.ask_all("find_still_tracks"))
    frames = _changed(observations.frames, lambda face: {"counted": face.track not in stills})
    frames = [evolve(frame, cameras_off=_cameras_off(frame)) for frame in frames]
    live = evolve(observations, frames=tuple(frames))
    if presenters := set().union(*plugins.ask_all("find_presenters", observations=live)):
        presenting = {"counted": False, "role": "presenter"}
        frames = _changed(frames, lambda face: presenting if face.track in presenters else {})
    return _with_attention(plugins, frames)


def _changed(
    frames: Iterable[FrameRecord], changes: Callable[[FaceRecord], Mapping[str, Any]]
) -> list[FrameRecord]:
    return [
        evolve(frame, faces=tuple(evolve(face, **changes(face)) for face in frame.faces))
        for frame in frames
    ]


def _cameras_off(frame: FrameRecord) -> int | None:
    """A tile whose only faces are still pictures shows a profile photo."""
    if frame.layout is None:
        return None
    faces = [(frame.layout.tile_of(face.box), face.counted) for face in frame.faces]
    off = {tile for tile in frame.layout.tiles if not tile.camera_on}
    off |= {tile for tile, is_live in faces if tile and not is_live}
    return len(off - {tile for tile, is_live in faces if is_live})


def _with_attention(plugins: PluginManager, frames: list[FrameRecord]) -> list[FrameRecord]:
    if not (plugins.serving("judge_attention") or plugins.serving("judge_looking_away")):
        return frames
    first = ChainMap(*plugins.ask_all("find_resumed_tracks"))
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
