"""The stretches in which people who had been in view left, or turned their cameras off."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from engage_fw import FrameRecord, Layout, Observations, Span
from engage_plugins.fusion.rules.evidence import novelty
from engage_plugins.fusion.rules.levels import partition, runs

LEFT, CAMERA_OFF, OUT_OF_VIEW = "left", "turned their camera off", "went out of view"
LEFT_OR_OFF = "left or turned their camera off"
VIEWS = ("gallery", "speaker", "screen")
FEWEST_PEOPLE, LEAST_SHARE = 1.5, 0.2
CLOSING_SHARE = 0.05  # leaving in this last part of a recording is the end of the event
THUMBNAIL_SIZE = 0.75  # of the faces in the fullest frames
LEAST_VARIANCE = 0.25  # of a head count, in which a face is missed now and then


class Departure(NamedTuple):
    span: Span
    people_before: float
    causes: dict[str, float]  # people per frame
    is_final: bool


def _face_size(frame: FrameRecord) -> float:
    return median(face.box.h for face in frame.counted)


def _view_of(layout: Layout) -> str:
    if layout.screen:
        return "screen"
    heights = [tile.box.h for tile in layout.tiles]
    return "speaker" if max(heights) > 2 * min(heights) else "gallery"


def _views(frames: Sequence[FrameRecord]) -> list[list[FrameRecord]]:
    """The frames of each view, since only their head counts can be compared.

    A shared screen or a speaker's view shows fewer people though nobody has left. Where the layout
    is unknown, it is told by a lone face or by smaller ones.
    """
    tiled = [(f, _view_of(f.layout)) for f in frames if f.layout and len(f.layout.tiles) > 1]
    if 2 * len(tiled) > sum(len(frame.counted) > 1 for frame in frames):
        return [[f for f, view in tiled if view == each] for each in VIEWS]
    groups = [frame for frame in frames if len(frame.counted) > 1]
    if not groups:
        return []
    full = np.quantile([len(frame.counted) for frame in groups], 0.9, method="lower")
    size = median(_face_size(frame) for frame in groups if len(frame.counted) >= full)
    return [[frame for frame in groups if _face_size(frame) >= THUMBNAIL_SIZE * size]]


def _tiles(frames: Sequence[FrameRecord]) -> tuple[float, float] | None:
    """The mean number of tiles, and of those with their camera off."""
    counts = [(len(f.layout.tiles), f.cameras_off or 0) for f in frames if f.layout]
    return (fmean(n for n, _ in counts), fmean(off for _, off in counts)) if counts else None


def _causes(
    before: Sequence[FrameRecord], during: Sequence[FrameRecord], gone: float
) -> dict[str, float]:
    earlier, now = _tiles(before), _tiles(during)
    if not earlier or not now:
        return {LEFT_OR_OFF: gone}
    off = min(gone, max(0, now[1] - earlier[1]))
    left = min(gone - off, max(0, earlier[0] - now[0]))
    causes = Counter({CAMERA_OFF: off, LEFT: left, OUT_OF_VIEW: gone - off - left})
    return {cause: people for cause, people in causes.most_common() if people > 0.05}


def _in_view(frames: Sequence[FrameRecord], duration_s: float) -> Iterator[Departure]:
    times = np.array([frame.time_s for frame in frames], float)
    counts = np.array([len(frame.counted) for frame in frames], float)
    variance = max(LEAST_VARIANCE, float(np.mean(np.diff(counts) ** 2)) / 2)
    penalty = variance * 2 * math.log(len(frames))
    levels = np.empty(len(frames))
    for part in partition(times, counts, novelty(times), lambda mean: mean**2 / 2, penalty):
        levels[part] = np.median(counts[part])
    peak = np.maximum.accumulate(levels)  # so that people who have yet to join are not missed
    is_down = peak - levels >= np.maximum(FEWEST_PEOPLE, LEAST_SHARE * peak)
    for span in runs(times, is_down, duration_s):
        first, end = map(int, np.searchsorted(times, (span.start_s, span.end_s)))
        before = [frames[n] for n in np.flatnonzero(levels[:first] == peak[first]).tolist()]
        causes = _causes(before, frames[first:end], float(peak[first] - levels[first:end].mean()))
        if span.start_s < (1 - CLOSING_SHARE) * duration_s:
            yield Departure(span, float(peak[first]), causes, is_final=end == len(frames))


def departures(observations: Observations) -> Iterator[Departure]:
    views = [view for view in _views(observations.frames) if len(view) >= 4]
    for view in views:
        for departure in _in_view(view, observations.recording.duration_s):
            if any(other[-1].time_s > departure.span.end_s for other in views):
                departure = departure._replace(is_final=False)
            if not observations.has_exclusions:
                yield departure
            # Someone whom privacy hides for a while looks like someone who left.
            elif (people := departure.causes.get(CAMERA_OFF, 0)) >= FEWEST_PEOPLE:
                yield departure._replace(causes={CAMERA_OFF: people})
