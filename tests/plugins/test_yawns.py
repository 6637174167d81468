"""A yawn is a mouth that is open in a certain way, and for long enough."""

import cv2
import numpy as np
import pytest
import toy_world
from attrs import evolve
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engage_fw import (
    Box,
    Context,
    Expression,
    Face,
    Frame,
    FrameAnalyzed,
    analyze,
    load_plugin,
)
from engage_fw.testing import write_recording
from engage_plugins.yawn.lip_distance import INNER_EDGE, LOWER_LIDS, OUTER_EDGE, LipDistance

RATE = 4  # pictures a second, so the moments around a frame are three pictures apart


def face(opening, width=30, eyes=3, gap_grey=30, **units):
    """With lips as two ovals, whose centres are `opening` apart."""
    points, pixels = np.zeros((68, 2)), np.full((100, 100, 3), 120, np.uint8)
    for edge, count, thickness in (OUTER_EDGE, 12, 2), (INNER_EDGE, 8, -2):
        angles = np.pi + np.arange(count) * 2 * np.pi / count
        radii = width / 2 + min(thickness, 0), opening * 0.585 + thickness
        points[edge] = np.column_stack([np.cos(angles), np.sin(angles)]) * radii + (50, 70)
    points[LOWER_LIDS, 1] = eyes
    cv2.fillPoly(pixels, [points[INNER_EDGE].round().astype(np.int32)], (gap_grey,) * 3)
    expression = Expression("neutral", units)
    return Face(Frame(0, pixels), Box(10, 0, 80, 100), landmarks=points, expression=expression)


@pytest.mark.parametrize(
    ("yawn", "other"),
    [
        pytest.param(face(9, 15), face(7, 12), id="hardly open"),
        pytest.param(face(15), face(15, 45), id="wide"),
        pytest.param(face(13.8, AU12=0.1), face(13.8, AU12=0.95), id="smiling"),
        pytest.param(face(13.8, AU26=0.9), face(13.8, AU26=0.1), id="jaw up"),
        pytest.param(face(9, 15, AU26=0.3), face(9, 15, AU26=0.02), id="shut, in profile"),
        pytest.param(face(20, AU02=1), face(20, eyes=6, AU02=1), id="brows raised"),
        pytest.param(face(20), face(20, gap_grey=220), id="teeth"),
        pytest.param(
            face(20, eyes=5, AU02=0, AU05=0), face(20, eyes=5, AU02=1, AU05=1), id="surprised"
        ),
        pytest.param(
            face(30, eyes=5, AU02=1, AU05=1), face(30, eyes=7, AU02=1, AU05=1), id="staring"
        ),
    ],
)
def test_a_yawn_is_a_round_dark_mouth_under_narrow_eyes(yawn, other):
    assert LipDistance().detect_yawns([yawn, other]) == [True, False]


def test_expressions_need_not_be_spared():
    faces = face(20, gap_grey=220), face(20, eyes=9), face(15, 45)
    plugin = load_plugin("yawn", "lip-distance", spare_expressions=False)
    assert plugin.detect_yawns(faces) == [True, True, False]


def test_a_face_that_the_emotion_stage_cannot_read_gets_no_verdict():
    plugin = LipDistance(context=Context(stages={"emotion"}))
    assert plugin.detect_yawns([evolve(face(20), expression=None)]) == [None]


class Marked(LipDistance):
    """The real rule for a yawn's length, on mouths that are marks."""

    needs = ()

    def _gapes(self, face):
        return toy_world.Marks().estimate_head_pose([face])[0].yaw > 0

    def _with_landmarks(self, moment, sample):
        return moment


@pytest.fixture
def verdicts(install, toys, tmp_path):
    """By sampled picture, for a mouth that is open (O), shut (.) or out of sight (a space)."""
    install("yawn", "marked", Marked)

    def watch(mouths, frames_per_minute=60 * RATE):
        pictures = (
            toy_world.picture(["Ana"] * (mouth != " "), away=["Ana"] * (mouth == "O"))
            for n, mouth in enumerate(mouths)
        )
        events = []
        analyze(
            write_recording(tmp_path / "a.mp4", pictures, RATE),
            observers=[events.append],
            frames_per_minute=frames_per_minute,
            **(toys | {"yawn": "marked", "audio": "none"}),
        )
        frames = (event.frame for event in events if isinstance(event, FrameAnalyzed))
        return {int(f.time_s * RATE): face.yawning for f in frames for face in f.faces}

    return watch


@pytest.mark.parametrize(
    ("mouths", "yawns"),
    [
        ("........OOOOOOOOO........", 9),
        ("........OOOOOO...........", 0),
        ("OOOOO....................", 0),
        ("....................OO...", 0),
        ("........OOO   OOO........", 0),
        ("        OOO              ", 3),
        ("..OOOOOOOOO   OOOOOOOOO..", 18),
    ],
)
def test_a_yawn_that_is_seen_to_end_soon_is_none(verdicts, mouths, yawns):
    assert sum(verdicts(mouths).values()) == yawns


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("OO.", min_size=24, max_size=24), st.sampled_from([20, 45, 100, 240]))
def test_a_yawn_is_three_open_moments_in_a_row_at_any_sampling_rate(verdicts, middle, rate):
    mouths = f"......{middle}......"
    for n, yawning in verdicts(mouths, rate).items():
        assert yawning == (mouths[n] == "O" and "OOO" in mouths[n - 6 : n + 7 : 3])


@pytest.mark.parametrize(
    ("open_at", "yawning"), [({20}, 0), ({17, 20, 23}, 0.5), ({20, 23, 26}, 0.5)]
)
def test_only_a_lasting_yawn_reaches_the_timeline(install, toys, tmp_path, open_at, yawning):
    # Two frames are sampled, and picture 20 is one of them.
    pictures = (
        toy_world.picture(["Ana"], 2 * (n < 8), away=["Ana"] * (n in open_at)) for n in range(40)
    )
    install("yawn", "marked", Marked)
    report = analyze(write_recording(tmp_path / "a.mp4", pictures, RATE), **toys, yawn="marked")
    assert report.intervals[0].yawning == yawning
