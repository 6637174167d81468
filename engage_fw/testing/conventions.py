"""What each stage must get right on the samples: units, signs, order and what "unknown" means."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from engage_fw.records.faces import Detection, Face, HeadPose
from engage_fw.records.frames import Box, Frame, Recording
from engage_fw.records.people import Person
from engage_fw.records.report import Interval, Observations, Report
from engage_fw.records.sound import Clip
from engage_fw.testing.samples import (
    sample_clip,
    sample_faces,
    sample_frame,
    sample_observations,
    sample_report,
)

Ask = Callable[..., Any]
TURN = 30
NOISE_DEGREES = 2


def _blank_frame(side: int = 64) -> Frame:
    return Frame(0, np.full((side, side, 3), 128, np.uint8))


def _frames() -> list[Frame]:
    return [sample_frame(), _blank_frame(), _blank_frame(2), sample_frame(5, roll=10)]


def _faces() -> list[Face]:
    """With the awkward ones: no five points, past the frame's corner, and a few pixels small."""
    first, second = sample_faces()
    awkward = second.box, Box(-40, -40, 90, 110), Box(300, 300, 3, 3)
    return [first, second, *(Face(first.frame, box, track=3 + n) for n, box in enumerate(awkward))]


def _clips() -> list[Clip]:
    return [
        sample_clip(),
        Clip(0, 3, np.zeros(48_000, np.float32)),
        sample_clip().part(105, 105.02),
    ]


SAMPLES: dict[str, tuple[str, Callable[[], Sequence[Any]]]] = {
    "detect_faces": ("frames", _frames),
    **dict.fromkeys(
        ("find_landmarks", "estimate_head_pose", "estimate_emotion", "detect_yawns"),
        ("faces", _faces),
    ),
    **dict.fromkeys(("detect_audio_events", "classify_tone"), ("clips", _clips)),
}


def frame(ask: Ask) -> None:
    for duration_s in 0.5, 600:
        assert ask("plan_frames", recording=Recording("a.mp4", duration_s, True, True)), (
            f"no frame of {duration_s} s"
        )
    ask("keep_frames", frames=())
    ask("keep_frames", frames=[sample_frame(time_s) for time_s in range(3)])


def face(ask: Ask) -> None:
    found, on_blank = ask("detect_faces", frames=[sample_frame(), _blank_frame()])
    assert not on_blank, "it found a face on a grey picture"
    for true in sample_faces():
        matches = [each for each in found or () if each.box.iou(true.box) > 0.4]
        assert matches, (
            f"no box near {true.box} in {found}; boxes are x, y, w, h in pixels of the RGB frame"
        )
        if matches[0].points:
            error = np.abs(np.subtract(matches[0].points, true.points or ())).max()
            assert error < 0.15 * true.box.h, (
                "points are eyes, nose and mouth corners, the picture's left first"
            )


def track(ask: Ask) -> None:
    people: dict[int, int] = {}
    for time_s, faces in enumerate(
        [sample_faces(0), sample_faces(1)[::-1], [], sample_faces(3)[1:]]
    ):
        detections = [Detection(each.box, 1, each.points) for each in faces]
        numbers = ask("track_faces", frame=sample_frame(time_s), detections=detections)
        for number, each in zip(numbers, faces, strict=True):
            assert people.setdefault(number, each.track) == each.track, (
                "a track passed to another person"
            )
    assert set(ask("find_still_tracks") or ()) <= people.keys(), (
        "a still track that it never gave out"
    )
    for later, first in (ask("find_resumed_tracks") or {}).items():
        assert {later, first} <= people.keys(), "a resumed track that it never gave out"


def privacy(ask: Ask) -> None:
    faces = sample_faces()
    ask("exclude_regions", time_s=0)
    ask("watch_faces", frame=faces[0].frame, faces=faces)
    ask("watch_faces", frame=sample_frame(5), faces=())
    ask("exclude_tracks")
    verdicts = (
        ask("match_person", person=Person("a sample", "Guest A", portraits=(faces[0],))) or {}
    )
    assert verdicts.keys() <= {1, 2}, "a verdict on a track that it never saw"
    assert verdicts.get(1) is not False, (
        "it cleared the listed person; leave out what you cannot tell"
    )


def landmarks(ask: Ask) -> None:
    faces = sample_faces()
    for each, points in zip(faces, ask("find_landmarks", faces=faces), strict=True):
        assert points is not None, "no landmarks on a clear face"
        assert all(Box(x, y, 1, 1).share_in(each.box.grown(0.4, 0.3, 0.3)) for x, y in points), (
            "landmarks are in pixels of the frame, not of a crop"
        )
        assert points[36, 0] <= points[45, 0], "point 36 is the eye on the picture's left"
        assert points[27, 1] <= points[8, 1], "point 8 is the chin, and y runs down"


def head_pose(ask: Ask) -> None:
    def mean(angle: str, degrees: float) -> float:
        poses = ask("estimate_head_pose", faces=sample_faces(**{angle: degrees}))
        assert all(poses), "no pose for a clear face"
        return float(np.mean([getattr(pose, angle) for pose in poses]))

    assert TURN / 2 < mean("roll", TURN / 2) - mean("roll", -TURN / 2) < TURN * 1.5, (
        "roll is in degrees, clockwise"
    )
    assert mean("yaw", TURN) - mean("yaw", -TURN) > -NOISE_DEGREES, (
        "yaw is positive towards the picture's left"
    )
    assert mean("pitch", TURN) - mean("pitch", -TURN) > -NOISE_DEGREES, "pitch is positive upwards"


def attention(ask: Ask) -> None:
    assert ask("judge_looking_away", poses=()) == []
    verdicts = ask("judge_looking_away", poses=[HeadPose(0, 0, 0)] * 9 + [HeadPose(75, 0, 0)])
    assert verdicts == [False] * 9 + [True], "True means looking away"


def emotion(ask: Ask) -> None:
    assert all(ask("estimate_emotion", faces=sample_faces())), "no expression for a clear face"


def yawn(ask: Ask) -> None:
    assert ask("detect_yawns", faces=sample_faces()) == [False, False], "neither sample yawns"


def audio(ask: Ask) -> None:
    clip = sample_clip()
    for event in ask("detect_audio_events", clips=[clip])[0] or ():
        assert clip.first_sample_s - 1 <= event.start_s <= clip.end_s + 3, (
            "times count from the recording's start"
        )


def tone(ask: Ask) -> None:
    ask("classify_tone", clips=[sample_clip().part(104, 107)])


def _nothing_observed() -> Observations:
    return Observations(Recording("a.mp4", 1, False, False), intervals=(Interval(0, 1),))


def fusion(ask: Ask) -> None:
    for observations in sample_observations(), _nothing_observed():
        timeline = ask("fuse", observations=observations)
        assert timeline.intervals[-1].engagement is None, (
            "without faces engagement is None, never 0"
        )
        for moment in (*timeline.highlights, *timeline.lowlights):
            assert moment.end_s <= observations.recording.duration_s, "a moment after the end"
        assert not any(
            high.overlap_s(low) for high in timeline.highlights for low in timeline.lowlights
        ), "a highlight overlaps a low"


def extra(ask: Ask) -> None:
    ask("summarize", observations=_nothing_observed())
    faces, clip = sample_faces(), sample_clip()
    ask("analyze_frame", frame=faces[0].frame, faces=faces)
    ask("analyze_frame", frame=sample_frame(5), faces=())
    ask("analyze_clip", clip=clip, events=())
    ask("summarize", observations=sample_observations())
    ask("draw_bands")


def report(ask: Ask) -> None:
    assert ask("render_report", report=sample_report(), frames=sample_observations().frames), (
        "it made no file"
    )
    ask(
        "render_report",
        report=Report(recording="a.mp4", duration_s=1, intervals=(Interval(0, 1),)),
        frames=(),
    )


CONVENTIONS: dict[str, Callable[[Ask], None]] = {
    check.__name__: check
    for check in (
        frame,
        face,
        track,
        privacy,
        landmarks,
        head_pose,
        attention,
        emotion,
        yawn,
        audio,
        tone,
        fusion,
        extra,
        report,
    )
}
