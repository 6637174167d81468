"""Inputs for every hook, made from public-domain portraits and synthetic sound."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from attrs import evolve

from engage_fw.pipeline.intervals import count_intervals, interval_spans
from engage_fw.records.faces import Face, FaceRecord, FrameRecord, HeadPose
from engage_fw.records.frames import Box, Frame, Layout, Recording
from engage_fw.records.report import Report
from engage_fw.records.sound import AudioEvent, Clip
from engage_fw.records.spans import Span
from engage_fw.records.timeline import Moment, Observations
from engage_fw.tools import demo

ZOOM = 2
# Of each portrait in its tile: the box, then the eyes, the nose tip and the corners of the mouth.
BOXES = ((127, 51, 68, 86), (128, 46, 66, 84))
POINTS = (
    ((145, 78), (177, 80), (160, 96), (144, 107), (175, 109)),
    ((146, 81), (174, 80), (161, 96), (149, 111), (173, 110)),
)
SLIDES = (
    ("Why plants need light", "Leaves catch it", "Sugar stores it", "Roots never see it"),
    ("Water and soil", "Rain soaks in", "Clay holds on to it", "Sand lets it go"),
)


def _turning(degrees: float) -> Any:
    centre = demo.TILE_WIDTH * ZOOM / 2, demo.TILE_HEIGHT * ZOOM / 2
    return cv2.getRotationMatrix2D(centre, -degrees, 1)


def _turned(points: Sequence[tuple[int, int]], yaw: float, pitch: float) -> list[Any]:
    columns, rows = demo.turn_map(yaw, pitch)
    nearest = (np.hypot(columns - x, rows - y).argmin() for x, y in points)
    return [np.unravel_index(place, rows.shape)[::-1] for place in nearest]


def sample_frame(time_s: float = 0, *, yaw: float = 0, pitch: float = 0, roll: float = 0) -> Frame:
    """Two faces side by side, with both heads turned by about these angles from the portraits'."""
    tiles = []
    for portrait in demo.portraits():
        tile = cv2.resize(demo.turned(portrait, yaw, pitch), None, None, ZOOM, ZOOM)
        tiles.append(
            cv2.warpAffine(tile, _turning(roll), tile.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        )
    return Frame(time_s, np.hstack(tiles).astype(np.uint8))


def sample_faces(
    time_s: float = 0, *, yaw: float = 0, pitch: float = 0, roll: float = 0
) -> list[Face]:
    """The faces of `sample_frame`, left first, on tracks 1 and 2, with boxes and five points."""
    frame, turning, faces = (
        sample_frame(time_s, yaw=yaw, pitch=pitch, roll=roll),
        _turning(roll),
        [],
    )
    for number, (box, points) in enumerate(zip(BOXES, POINTS, strict=True)):
        left = number * frame.width / 2
        x, y, w, h = np.multiply(box, ZOOM)
        moved = (
            np.multiply(_turned(points, yaw, pitch), ZOOM) @ turning[:, :2].T
            + turning[:, 2]
            + (left, 0)
        )
        faces.append(Face(frame, Box(left + x, y, w, h), 1, moved, track=number + 1))
    return faces


def sample_slide(time_s: float = 0) -> Frame:
    """A shared screen with a new slide every 30 seconds, and another bullet every 10."""
    pixels = np.full((360, 640, 3), 250, np.uint8)
    title, *bullets = SLIDES[int(time_s // 30) % len(SLIDES)]
    cv2.putText(pixels, title, (40, 70), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (20, 40, 90), 2)
    for row, bullet in enumerate(bullets[: int(time_s % 30 // 10) + 1]):
        cv2.putText(pixels, bullet, (60, 140 + 45 * row), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (0, 0, 0))
    return Frame(time_s, pixels, layout=Layout(screen=Box(0, 0, 640, 360)))


def sample_clip(start_s: float = 100) -> Clip:
    """A clip of 12 s with 2 s of context on each side, and clapping from second 4 to second 9."""
    return Clip(start_s, start_s + 12, demo.sound(16, (Span(6, 11),)), lead_s=2)


def sample_observations() -> Observations:
    """Three minutes of six people. Four look away in minute two, and minute three has no faces."""

    def face(track: int, time_s: float) -> FaceRecord:
        away = track <= 4 and time_s >= 60
        units = {"AU01": 0.1, "AU12": 0.8}
        pose = HeadPose(50 * away, 0, 0)
        return FaceRecord(
            track, Box(200 * track, 100, 80, 100), 0.99, True, pose, away, False, "happiness", units
        )

    frames = tuple(
        FrameRecord(t, tuple(face(n, t) for n in range(1, 7) if t < 120)) for t in range(0, 180, 5)
    )
    events = (
        AudioEvent(0, 40, "speech", -25),
        AudioEvent(40, 48, "applause", -20),
        AudioEvent(48, 180, "pause", -60),
    )
    observations = Observations(Recording("sample.mp4", 180, True, True), frames, events)
    intervals = count_intervals(
        observations, interval_spans(180, 60), [Span(0, 180)], ("face", "audio")
    )
    return evolve(observations, intervals=intervals)


def sample_report() -> Report:
    """A report on `sample_observations`, with one highlight and one low."""
    observations = sample_observations()
    shares = zip(observations.intervals, (1, 1 / 3, None), strict=True)
    return Report(
        recording=observations.recording.name,
        duration_s=observations.recording.duration_s,
        intervals=tuple(evolve(interval, engagement=share) for interval, share in shares),
        audio_events=observations.audio_events,
        highlights=(Moment(25, 48, "Applause for 8 s", kind="applause"),),
        lowlights=(Moment(60, 120, "Engagement 33%"),),
    )
