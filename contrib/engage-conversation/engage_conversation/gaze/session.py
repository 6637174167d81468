"""A pair's recordings on one clock, which starts when both are running."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from engage_conversation.features import Array
from engage_conversation.gaze import sync
from engage_conversation.gaze.labels import label
from engage_conversation.gaze.pair import Pair, Tracker, Wearer
from engage_conversation.gaze.samples import gaze_per_frame
from engage_fw import ConfigError, Frame, Labelled, MediaError, Span, analyze, open_recording
from engage_fw.toolkit import Settings

LANDMARKS_ONLY: dict[str, Any] = dict.fromkeys(
    ("head_pose", "attention", "emotion", "yawn", "tone", "fusion"), "none"
)
SAME_BOUNDARY_S = 0.3


class Sight(NamedTuple):
    frame: Frame
    landmarks: Array | None
    gaze: Array  # in pixels of the frame, or NaN
    label: str


class View:
    """What one wearer saw. `start_s` is that recording's time at the session's start."""

    def __init__(self, wearer: Wearer, tracker: Tracker, settings: Settings) -> None:
        self.wearer, self._tracker, self._settings = (
            wearer,
            tracker,
            evolve(settings, **LANDMARKS_ONLY),
        )
        self.source, self.start_s = open_recording(wearer.video, config=self._settings), 0.0
        self.source.require("identity")
        if not self.source.recording.has_video:
            raise MediaError(f"{wearer.video} has no video")
        self.times = self.source.frame_times
        self.step_s = float(np.median(np.diff(self.times))) if len(self.times) > 1 else 0.04
        self._gaze = dict(zip(self.times, gaze_per_frame(wearer, tracker, self.times), strict=True))

    def sights(self, duration_s: float) -> Iterator[Sight]:
        session = Span(self.start_s, self.start_s + duration_s)
        for frame, record in self.source.frames(list(filter(session.holds, self.times))):
            partner = max(record.faces, key=lambda face: face.box.h, default=None)
            landmarks, size = (
                partner.landmarks if partner else None,
                np.array([frame.width, frame.height]),
            )
            gaze, accuracy_px = (
                self._gaze[frame.time_s] * size,
                size * self._tracker.accuracy / self._tracker.field_of_view,
            )
            yield Sight(frame, landmarks, gaze, label(landmarks, gaze, accuracy_px))

    def runs(self, labels: dict[float, str], duration_s: float) -> list[Labelled]:
        """Frames with the same label as stretches of the session. An unreadable frame is a hole."""
        spans = pairwise([*self.times, self.times[-1] + self.step_s])
        runs = [(text, list(run)) for text, run in groupby(spans, lambda span: labels.get(span[0]))]
        return [
            Labelled(run[0][0] - self.start_s, min(run[-1][1] - self.start_s, duration_s), text)
            for text, run in runs
            if text
        ]

    def speech(self) -> list[tuple[float, float]]:
        """By speaker, unless someone is excluded: then no voice may be modelled."""
        by_speaker = not self.source.excludes_anyone
        settings = evolve(
            self._settings,
            frame="none",
            face=None,
            track=None,
            landmarks=None,
            privacy=(),
            plugin=("speakers",) * by_speaker,
        )
        report = analyze(self.wearer.video, config=settings)
        if by_speaker:
            spans = [
                (turn["start_s"], turn["end_s"])
                for turn in (report.extras["speakers"] or {}).get("turns", ())
            ]
        else:
            spans = [
                (event.start_s, event.end_s)
                for event in report.audio_events
                if event.label == "speech"
            ]
        return [(start - self.start_s, end - self.start_s) for start, end in spans]


class Session:
    def __init__(self, pair: Pair, settings: Settings) -> None:
        self.views = [View(wearer, pair.tracker, settings) for wearer in pair.wearer]
        self.offset_s = pair.offset_s or 0.0
        if len(self.views) == 2:
            first, second = self.views
            if pair.offset_s is None:
                self.offset_s = sync.offset_s(
                    sync.onsets(first.source.clips()), sync.onsets(second.source.clips())
                )
            first.start_s, second.start_s = max(0, self.offset_s), max(0, -self.offset_s)
        self.duration_s = min(
            view.source.recording.duration_s - view.start_s for view in self.views
        )
        if self.duration_s <= 0:
            raise ConfigError(f"at an offset of {self.offset_s:g} s the recordings do not overlap")

    @cached_property
    def segments(self) -> list[Labelled]:
        return merged_segments(
            [span for view in self.views for span in view.speech()], self.duration_s
        )


def merged_segments(speech: list[tuple[float, float]], duration_s: float) -> list[Labelled]:
    """The whole session, cut wherever either recording has a boundary."""
    edges = [0.0]
    for time_s in sorted(time_s for span in speech for time_s in span):
        if edges[-1] + SAME_BOUNDARY_S < time_s < duration_s - SAME_BOUNDARY_S:
            edges.append(time_s)
    return [
        Labelled(
            start, end, "speech" if any(a <= (start + end) / 2 < b for a, b in speech) else "gap"
        )
        for start, end in pairwise([*edges, duration_s])
    ]
