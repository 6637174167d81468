from itertools import combinations

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from engage_fw import (
    AudioEvent,
    Box,
    FaceRecord,
    FrameRecord,
    HeadPose,
    Observations,
    Recording,
    Span,
    joined,
)
from engage_fw.pipeline.intervals import count_intervals
from engage_plugins.attention.usual_pose import UsualPose
from engage_plugins.emotion.jaanet.facs import PROTOTYPES, emotion_of
from engage_plugins.frame.uniform import evenly_spaced
from engage_plugins.fusion.rules.plugin import Rules


def face(**seen):
    return FaceRecord(1, Box(0, 0, 1, 1), 1, **({"looking_away": False, "yawning": False} | seen))


def fused(faces_at, duration_s, applause=(), step=5, **options):
    frames = tuple(FrameRecord(t, tuple(faces_at(t))) for t in evenly_spaced(duration_s, 60 / step))
    events = tuple(AudioEvent(start, end, "applause", -20) for start, end in applause)
    observations = Observations(Recording("a", duration_s, True, True), frames, events)
    intervals = count_intervals(observations, 60, [Span(0, duration_s)], ("face", "audio"))
    observations = evolve(observations, intervals=intervals)
    return Rules(Rules.Options(**options)).fuse(observations)


def crowd(share_at, people=8, seed=0):
    rng = np.random.default_rng(seed)
    return lambda t: [face(looking_away=bool(away)) for away in rng.random(people) > share_at(t)]


def test_a_face_is_engaged_unless_it_looks_away_or_yawns():
    faces = [
        face(emotion="neutral"),
        face(looking_away=True, emotion="happiness"),
        face(yawning=True, emotion="surprise"),
        face(looking_away=True, emotion="neutral"),
        face(counted=False, emotion="happiness"),
    ]
    (interval,) = fused(lambda t: faces, 60).intervals
    assert (
        interval.participants,
        interval.engagement,
        interval.looking_away,
        interval.yawning,
    ) == (4, 0.25, 2, 1)
    assert {label: count for label, count in interval.emotions.items() if count} == {
        "neutral": 2,
        "happiness": 1,
        "boredom": 1,
    }
    assert fused(lambda t: faces, 60, emotion_engages=True).intervals[0].engagement == 0.5


def test_the_likely_range_narrows_with_people_but_not_with_needless_frames():
    def width(people, step):
        (interval,) = fused(
            lambda t: [face(), face(looking_away=True)] * (people // 2), 60, step=step
        ).intervals
        return interval.engagement_high - interval.engagement_low

    assert width(40, 5) < width(4, 5) / 2 < width(4, 30) / 2
    assert width(4, 0.5) == pytest.approx(width(4, 5), abs=0.02)


def test_applause_ranks_first_and_takes_in_its_lead_up():
    timeline = fused(
        crowd(lambda t: 1 if 400 < t < 460 else 0.6, 30), 600, [(100, 103), (200, 210)]
    )
    assert [(m.start_s, m.end_s) for m in timeline.highlights[:2]] == [(185, 210), (85, 103)]
    assert timeline.highlights[0].reason.startswith("Applause for 10 s")
    assert len(timeline.highlights) == 4
    assert 395 <= timeline.highlights[2].start_s < timeline.highlights[2].end_s <= 465


@pytest.mark.parametrize(("duration_s", "lull"), [(300, Span(70, 130)), (10_800, Span(5000, 5300))])
def test_a_lull_is_placed_to_a_few_seconds(duration_s, lull):
    low = fused(crowd(lambda t: 0.2 if lull.holds(t) else 0.9, 12), duration_s).lowlights[0]
    assert (low.start_s, low.end_s) == pytest.approx(
        (lull.start_s, lull.end_s), abs=lull.duration_s / 8
    )


@pytest.mark.parametrize(
    ("people", "share", "duration_s"),
    [(1, 0.8, 600), (3, 0.9, 3600), (8, 0.75, 3600), (8, 1, 300), (30, 0.5, 600)],
)
def test_an_even_recording_has_no_lows(people, share, duration_s):
    assert not any(
        fused(crowd(lambda t: share, people, seed), duration_s).lowlights for seed in range(8)
    )


@given(
    st.lists(st.one_of(st.none(), st.floats(0, 1)), min_size=1, max_size=20),
    st.lists(st.tuples(st.floats(0, 0.9), st.floats(0.001, 0.1)), max_size=6),
)
def test_moments_lie_in_the_recording_and_never_overlap(shares, rounds):
    duration_s, people = 30 * len(shares), crowd(lambda t: shares[int(t // 30)])
    applause = joined(
        Span(start * duration_s, (start + length) * duration_s) for start, length in rounds
    )
    timeline = fused(
        lambda t: [] if shares[int(t // 30)] is None else people(t),
        duration_s,
        [(s.start_s, s.end_s) for s in applause],
    )
    moments = timeline.highlights + timeline.lowlights
    assert all(0 <= m.start_s < m.end_s <= duration_s + 1e-6 for m in moments)
    assert not any(first.overlap_s(second) for first, second in combinations(moments, 2))
    assert max(len(timeline.highlights), len(timeline.lowlights)) <= 4
    assert sum(interval.applause_count for interval in timeline.intervals) == len(applause)


@given(st.floats(0.1, 4000), st.floats(0.1, 120))
def test_keyframes_are_even_and_inside_the_recording(duration_s, per_minute):
    times = list(evenly_spaced(duration_s, per_minute))
    assert 0 <= times[0] <= times[-1] <= duration_s + 0.001
    assert np.diff(times) == pytest.approx(60 / per_minute, abs=0.002)
    assert len(times) == pytest.approx(duration_s / 60 * per_minute, abs=1)


@pytest.mark.parametrize("camera", [-15, 0, 15])
@pytest.mark.parametrize("away_share", [0.2, 0.75])
@pytest.mark.parametrize("turn", [(0, -32), (50, 0)])
def test_looking_away_is_judged_from_the_persons_own_screen(camera, away_share, turn):
    rng = np.random.default_rng(0)
    away = rng.random(80) < away_share
    angles = rng.normal((0, camera), (6, 3), (80, 2)) + np.outer(away, turn)
    verdicts = UsualPose().judge_looking_away([HeadPose(yaw, pitch, 0) for yaw, pitch in angles])
    assert (verdicts == away).mean() >= 0.95


@pytest.mark.parametrize("pose", [HeadPose(50, 0, 0), HeadPose(0, -42, 0)])
def test_someone_who_never_faces_the_screen_is_away_throughout(pose):
    assert all(UsualPose().judge_looking_away([pose] * 50))


def test_a_head_that_is_mostly_raised_has_a_low_camera():
    poses = [HeadPose(0, 32, 0)] * 40 + [HeadPose(0, -10, 0)] * 10
    assert UsualPose().judge_looking_away(poses) == [False] * 40 + [True] * 10


def test_of_two_low_heights_the_upper_is_the_screen():
    poses = [HeadPose(0, -29, 0)] * 40 + [HeadPose(0, -48, 0)] * 10
    assert UsualPose().judge_looking_away(poses) == [False] * 40 + [True] * 10


@pytest.mark.parametrize("glances", [0, 10])
def test_a_head_over_a_phone_is_away_with_or_without_glances_at_the_screen(glances):
    poses = [HeadPose(0, -30, 0)] * 50 + [HeadPose(0, 0, 0)] * glances
    assert UsualPose().judge_looking_away(poses) == [True] * 50 + [False] * glances


def test_facs_rules():
    assert [emotion_of(units | {25}) for units in PROTOTYPES.values()] == list(PROTOTYPES)
    assert emotion_of([]) == emotion_of([25, 26]) == "neutral"
