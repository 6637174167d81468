"""Plain counts for each interval. Engagement is left to the fusion plugin."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import fmean
from typing import Any, Generic, TypeVar

from engage_fw.pipeline.audio import Hearing
from engage_fw.records.faces import EMOTIONS, FaceRecord, FrameRecord
from engage_fw.records.report import Interval
from engage_fw.records.spans import Span

SLIVER_S = 0.5  # containers pad a recording by less than this
Timed = TypeVar("Timed", bound=Span)


class _ByTime(Generic[Timed]):
    def __init__(self, spans: Sequence[Timed]) -> None:
        self._spans, self._starts = spans, [span.start_s for span in spans]
        self._reach = list(accumulate((span.end_s for span in spans), max))

    def during(self, span: Span) -> Sequence[Timed]:
        return self._spans[
            bisect_left(self._reach, span.start_s) : bisect_left(self._starts, span.end_s)
        ]


def _spans(duration_s: float, interval_s: float) -> list[Span]:
    count = max(1, math.ceil((duration_s - SLIVER_S) / interval_s))
    return [
        Span(*edges) for edges in pairwise([*(n * interval_s for n in range(count)), duration_s])
    ]


def _readable(frames: list[list[FaceRecord]], measure: str) -> list[list[Any]]:
    """Each frame's known values, but for the frames whose faces all lack one."""
    values = [
        [v for face in faces if (v := getattr(face, measure)) is not None] for faces in frames
    ]
    if not any(values):
        return []
    return [known for known, faces in zip(values, frames, strict=True) if known or not faces]


def _seen(frames: list[list[FaceRecord]]) -> dict[str, Any]:
    counts: dict[str, Any] = {"participants": fmean(map(len, frames)) if frames else None}
    for measure in "looking_away", "yawning":
        if values := _readable(frames, measure):
            counts[measure] = fmean(map(sum, values))
    if values := _readable(frames, "emotion"):
        totals = Counter(emotion for emotions in values for emotion in emotions)
        counts["emotions"] = {emotion: totals[emotion] / len(values) for emotion in EMOTIONS}
    return counts


def tally(
    duration_s: float,
    interval_s: float,
    frames: Sequence[FrameRecord],
    faces_sought: bool,
    hearing: Hearing,
) -> list[Interval]:
    times = [frame.time_s for frame in frames]
    events, tones, heard = _ByTime(hearing.events), _ByTime(hearing.tones), _ByTime(hearing.heard)

    def sounded(span: Span) -> dict[str, Any]:
        if sum(map(span.overlap_s, heard.during(span))) < min(SLIVER_S, span.duration_s / 2):
            return {}
        during = events.during(span)
        spoken = sum(map(span.overlap_s, tones.during(span)))
        calm = sum(span.overlap_s(tone) for tone in tones.during(span) if tone.calm)
        return {
            "applause_count": sum(e.label == "applause" and span.holds(e.start_s) for e in during),
            "speech_s": sum(span.overlap_s(e) for e in during if e.label == "speech"),
            "pause_s": sum(span.overlap_s(e) for e in during if e.label == "pause"),
            "calm_share": calm / spoken if spoken else None,
        }

    intervals = []
    for span in _spans(duration_s, interval_s):
        inside = frames[bisect_left(times, span.start_s) : bisect_left(times, span.end_s)]
        seen = _seen([frame.counted for frame in inside]) if faces_sought else {}
        intervals.append(Interval(span.start_s, span.end_s, len(inside), **seen, **sounded(span)))
    return intervals
