"""What each hook must return. A check gives back the result in plain types, or raises."""

import json
import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice, pairwise
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engage_fw.errors import PluginError
from engage_fw.records.faces import Detection, Expression, HeadPose
from engage_fw.records.frames import Recording
from engage_fw.records.limits import MOST_FRAMES
from engage_fw.records.people import Region
from engage_fw.records.report import Band, Observations, Timeline
from engage_fw.records.sound import AudioEvent

Check = Callable[..., Any]


def _instance(kind: type) -> Check:
    def check(value: Any, **_: Any) -> Any:
        if not isinstance(value, kind):
            raise PluginError(f"it returned {type(value).__name__} where {kind.__name__} is due")
        return value

    return check


def _flag(value: Any) -> bool:
    return bool(value) if isinstance(value, np.bool_) else bool(_instance(bool)(value))


def _list_of(check_item: Check) -> Check:
    def check(values: Any, **_: Any) -> list[Any]:
        if not isinstance(values, Iterable) or isinstance(values, str | Mapping):
            raise PluginError(f"it returned {type(values).__name__} where a list is due")
        return [check_item(value) for value in values]

    return check


def _per_input(batch: str, check_item: Check, optional: bool = True) -> Check:
    each = _list_of(lambda value: None if value is None and optional else check_item(value))

    def check(values: Any, **arguments: Any) -> list[Any]:
        results, due = each(values), len(arguments[batch])
        if len(results) != due:
            raise PluginError(f"it returned {len(results)} results for {due} {batch}")
        return list(results)

    return check


def _times(values: Any, recording: Recording) -> list[float]:
    times = [float(value) for value in islice(values, MOST_FRAMES + 1)]
    if len(times) > MOST_FRAMES:
        raise PluginError(f"it planned over {MOST_FRAMES:,} frames; lower --frames-per-minute")
    if not all(a < b for a, b in pairwise([-1e-9, *times, math.inf])):
        raise PluginError("its times must ascend from 0")
    return [time for time in times if time < recording.duration_s]


def _tracks(values: Any, detections: Sequence[Detection], **_: Any) -> list[int]:
    tracks = _per_input("detections", operator.index, optional=False)(values, detections=detections)
    if len(set(tracks)) < len(tracks):
        raise PluginError("it put two faces of one frame on the same track")
    return list(tracks)


def _by_track(check_item: Check) -> Check:
    def check(values: Any, **_: Any) -> dict[int, Any]:
        pairs = _instance(Mapping)(values).items()
        return {operator.index(track): check_item(value) for track, value in pairs}

    return check


def _landmarks(value: Any) -> NDArray[np.float32]:
    points = np.array(value, np.float32)
    if points.shape != (68, 2) or not np.isfinite(points).all():
        raise PluginError(
            f"landmarks must be 68 x 2 finite numbers; it returned shape {points.shape}"
        )
    points.flags.writeable = False
    return points


def _timeline(value: Any, observations: Observations) -> Timeline:
    timeline: Timeline = _instance(Timeline)(value)
    returned, given = (
        [(i.start_s, i.end_s) for i in each.intervals] for each in (timeline, observations)
    )
    if returned != given:
        raise PluginError("it must return the intervals that it was given")
    return timeline


def _json(value: Any, **_: Any) -> Any:
    def plain(other: Any) -> Any:
        if isinstance(other, np.ndarray | np.generic):
            return other.tolist()
        raise PluginError(f"JSON cannot hold the {type(other).__name__} that it returned")

    return json.loads(json.dumps(value, allow_nan=False, default=plain))


def _files(value: Any, **_: Any) -> dict[str, bytes]:
    files = {}
    for name, content in _instance(Mapping)(value).items():
        if PureWindowsPath(name).name != name or name.startswith(".") or not name:
            raise PluginError(f"{name!r} is not a plain file name")
        files[name] = (
            content.encode(errors="replace")
            if isinstance(content, str)
            else _instance(bytes)(content)
        )
    return files


CHECKS: dict[str, Check] = {
    "plan_frames": _times,
    "keep_frames": _per_input("frames", _flag, optional=False),
    "detect_faces": _per_input("frames", _list_of(_instance(Detection))),
    "track_faces": _tracks,
    "find_still_tracks": _list_of(operator.index),
    "find_resumed_tracks": _by_track(operator.index),
    "exclude_regions": _list_of(_instance(Region)),
    "exclude_tracks": _list_of(operator.index),
    "match_person": _by_track(_flag),
    "find_landmarks": _per_input("faces", _landmarks),
    "estimate_head_pose": _per_input("faces", _instance(HeadPose)),
    "judge_looking_away": _per_input("poses", _flag),
    "estimate_emotion": _per_input("faces", _instance(Expression)),
    "detect_yawns": _per_input("faces", _flag),
    "detect_audio_events": _per_input("clips", _list_of(_instance(AudioEvent))),
    "classify_tone": _per_input("clips", _flag),
    "fuse": _timeline,
    "summarize": _json,
    "draw_bands": _list_of(_instance(Band)),
    "render_report": _files,
}
