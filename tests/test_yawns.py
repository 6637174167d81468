"""A yawn is a mouth that is open in a certain way, and for long enough."""

import numpy as np
import pytest
import toy_world
from attrs import evolve
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engage_fw import Box, Context, Expression, Face, FrameAnalyzed, Plugin, analyze, hookimpl
from engage_fw.testing import sample_frame, write_recording
from engage_plugins.yawn import LOWER_LIDS, LOWER_LIP, LipDistance

RATE = 4  # pictures a second, so the moments around a frame are three pictures apart


def test_a_yawn_is_a_round_open_mouth_on_a_readable_face():
    def face(opening, width=30, eyes=3, **units):
        points = np.zeros((68, 2))
        points[LOWER_LIP, 1], points[54, 0] = opening, width
        points[LOWER_LIDS, 1] = eyes
        expression = Expression("neutral", units)
        return Face(sample_frame(), Box(0, 0, 80, 100), landmarks=points, expression=expression)

    yawns = face(20), face(14, AU12=0.1), face(20, eyes=5, AU02=0, AU05=0), face(20, AU02=1)
    others = face(8), face(15, 45), face(14, AU12=0.95), face(20, eyes=5, AU02=1, AU05=1)
    plugin = LipDistance(context=Context(stages={"emotion"}))
    assert plugin.detect_yawns(yawns + others) == [True] * 4 + [False] * 4
    assert plugin.detect_yawns([face(30, eyes=5, AU02=1, AU05=1)]) == [True]
    assert plugin.detect_yawns([evolve(face(20), expression=None)]) == [None]


class Marked(Plugin):
    infers = ()

    @hookimpl
    def detect_yawns(self, faces):
        return [pose.yaw > 0 for pose in toy_world.Marks().estimate_head_pose(faces)]


@pytest.fixture
def verdicts(install, toys, tmp_path):
    """By sampled picture, for a mouth that is open (O), shut (.) or out of sight (a space)."""
    install("yawn", "marked", Marked)

    def watch(mouths, frames_per_minute=60 * RATE):
        pictures = (
            toy_world.picture(["Ana"] * (mouth != " "), n, away=["Ana"] * (mouth == "O"))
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
