import csv
import json
import math
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve
from engage_bilstm import training
from engage_bilstm.attribution import attributions
from engage_bilstm.cli import app
from engage_bilstm.features import FEATURES, Series, feature_names, measures, segments
from engage_bilstm.inputs import Footage
from engage_bilstm.labels import labels_of, read_labels
from engage_bilstm.model import LEVELS, Card, load_model
from engage_bilstm.plugin import SHIPPED, LearnedEngagement
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from typer.testing import CliRunner

from engage_fw import (
    AudioEvent,
    Box,
    ConfigError,
    Context,
    EngageError,
    FaceRecord,
    FrameRecord,
    HeadPose,
    Interval,
    Observations,
    Recording,
    Span,
    analyze,
)
from engage_fw.testing import Contract, sample_frame, write_recording
from engage_fw.toolkit import Settings

STORED = Path(__file__).with_name("model-v1.safetensors")
quick = settings(derandomize=True, max_examples=40, deadline=None, database=None)


class TestBilstm(Contract):
    stage, name = "fusion", "bilstm"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def openface_file(name, restless, seed=0, faces=1):
    """Half a minute of a head that sways by `restless` degrees, and smiles at random."""
    rng = np.random.default_rng(seed)
    lines = ["frame,face_id,timestamp,success,pose_Rx,pose_Ry,pose_Rz,gaze_angle_x,gaze_angle_y"]
    lines[0] += ",AU01_c,AU12_c"
    for frame, face in np.ndindex(60, faces):
        angles = np.radians(rng.normal(0, (2, restless, 2, 4, 4)))
        lines.append(",".join(map(str, (frame, face, frame / 2, 1, *angles, 0, rng.integers(2)))))
    Path(name).write_text("\n".join(lines))


@pytest.fixture
def labels():
    """Twelve people, who sway less the more engaged they are. Most are at level 2."""
    rows = ["file,person,engagement,boredom"]
    for person, (clip, level) in ((p, each) for p in range(12) for each in enumerate((0, 2, 2, 3))):
        openface_file(name := f"{person}-{clip}.csv", 40 / 3**level, person * 4 + clip)
        rows.append(f"{name},P{person},{level},{1 - level / 3:.2f}")
    (path := Path("labels.csv")).write_text("\n".join(rows))
    return path


def figures(output):
    rows = (line.rsplit(None, 2) for line in output.splitlines())
    return {row[0]: tuple(map(float, row[1:])) for row in rows if row[0].endswith(("MSE", "racy"))}


def watched(pose_at, people=4, seconds=180, events=()):
    rng = np.random.default_rng(0)

    def face(track, time_s):
        pose = HeadPose(*np.add(pose_at(track, time_s), rng.normal(0, 1.5, 3)))
        return FaceRecord(track, Box(0, 0, 9, 9), 1, pose=pose, looking_away=False)

    frames = tuple(
        FrameRecord(t, tuple(face(n, t) for n in range(people) if pose_at(n, t)))
        for t in range(seconds)
    )
    intervals = tuple(Interval(t, t + 60, 60, people) for t in range(0, seconds, 60))
    return Observations(Recording("a.mp4", seconds, True, True), frames, events, (), intervals)


def fused(observations):
    plugin = LearnedEngagement(context=Context(frames_per_minute=60))
    plugin.load()
    return plugin.fuse(observations)


@quick
@given(st.floats(0, 1e4), st.floats(0.01, 900), st.floats(1, 100))
def test_segments_fill_their_span_and_overlap_by_half(start_s, duration_s, length_s):
    parts = segments(span := Span(start_s, start_s + duration_s), length_s)
    assert (parts[0].start_s, parts[-1].end_s) == pytest.approx((span.start_s, span.end_s))
    assert [p.duration_s for p in parts] == pytest.approx([min(length_s, duration_s)] * len(parts))
    assert max(np.diff([part.start_s for part in parts]), default=0) <= length_s / 2 * 1.0001


def test_five_minutes_are_the_fifteen_segments_of_emotiw():
    assert len(segments(Span(0, 300), load_model(SHIPPED).card.segment_s)) == 15


def test_statistics_leave_out_what_is_unknown():
    samples = [
        (t, measures(HeadPose(10 * t, -5, 0), {"AU12": 0.7} if t else None)) for t in range(4)
    ]
    (row,) = Series.of(samples[::-1]).features(Span(0, 4), 10)
    named = dict(zip(FEATURES, row, strict=True))
    assert (named["yaw mean"], named["pitch mean"], named["AU12 mean"]) == (15, -5, 1)
    assert named["yaw deviation"] == pytest.approx(np.std([0, 10, 20, 30], ddof=1))
    assert math.isnan(named["gaze_yaw mean"])


def test_a_score_does_not_depend_on_the_batch():
    model, rng = load_model(SHIPPED), np.random.default_rng(0)
    sequences = [rng.uniform(0, 20, (length, len(FEATURES))) for length in (1, 9, 4)]
    alone = [model.scores([each])[0] for each in sequences]
    assert model.scores(sequences) == pytest.approx(alone, abs=1e-5)


@pytest.mark.parametrize(
    "away",
    [lambda t: (60, 0, 0), lambda t: (0, -40, 0), lambda t: (-50 * (t % 10 < 5), 0, 0)],
    ids=["aside", "on a phone", "glancing"],
)
def test_a_minute_of_looking_away_is_the_low(away):
    timeline = fused(watched(lambda n, t: away(t) if 60 <= t < 120 and n else (0, 0, 0)))
    first, second, third = (interval.engagement for interval in timeline.intervals)
    assert second < min(first, third) - 0.25
    (low,) = timeline.lowlights
    assert low.overlap_s(Span(60, 120)) == 60
    assert low.duration_s < 115
    assert "4 people" in low.reason


def test_an_even_audience_has_no_low_and_slides_have_no_engagement():
    applause = (AudioEvent(30, 36, "applause"),)
    timeline = fused(watched(lambda n, t: None if 60 <= t < 120 else (0, 0, 0), events=applause))
    assert [interval.engagement is None for interval in timeline.intervals] == [False, True, False]
    assert not timeline.lowlights
    assert timeline.highlights[0].reason == "Applause for 6 s"


def test_a_still_picture_is_not_scored():
    observations = watched(lambda n, t: (0, 0, 0))
    frames = [
        evolve(frame, faces=tuple(evolve(face, counted=False) for face in frame.faces))
        for frame in observations.frames
    ]
    assert fused(evolve(observations, frames=tuple(frames))).intervals[0].engagement is None


@quick
@given(
    st.lists(st.tuples(st.sampled_from("abcdefghi"), st.floats(0, 1)), min_size=2),
    st.integers(0, 99),
)
def test_some_people_are_held_out_and_some_are_not(labelled, seed):
    labelled += [("y", 0), ("z", 1)]
    held = training.held_out_people(labelled, seed)
    assert set() < held < {person for person, _ in labelled}
    assert held == training.held_out_people(labelled, seed)


def test_levels_are_learned_despite_their_imbalance_and_explained(labels):
    result = run("train", labels, "-o", "model.safetensors", "--steps", 150, "--cell", "gru")
    assert "Trained on 36 stretches, with pose and units and gaze" in result.stdout
    assert "Scored on 12, of 3 other people" in result.stdout
    score, baseline = figures(result.stdout)["balanced accuracy"]
    assert score > 0.85
    assert baseline == 0.333
    with safe_open("model.safetensors", "numpy") as file:
        header = file.metadata()
    card = json.loads(header["card"])
    assert (header["format_version"], card["label"], card["levels"]) == (
        "1",
        "engagement",
        [*LEVELS],
    )
    assert "gaze_yaw mean" in card["features"]

    assert run("explain", labels, "--model", "model.safetensors", "-o", "why").exit_code == 0
    first = next(csv.DictReader(Path("why/importance.csv").read_text().splitlines()))
    assert first["feature"] == "yaw deviation"
    assert float(first["direction"]) < -0.5
    assert Path("why/importance.png").read_bytes().startswith(b"\x89PNG")
    assert "--overwrite" in run("explain", "0-0.csv", "-o", "why").stderr


def test_a_score_is_fine_tuned_from_another_label(labels):
    flags = "--steps", 200, "--target", "score", "--features", "pose", "--pretrain", "boredom"
    score, baseline = figures(run("train", labels, "-o", "model.safetensors", *flags).stdout)["MSE"]
    assert score < baseline / 4
    assert load_model(Path("model.safetensors")).card == Card(
        feature_names(["pose"]), "engagement", (), 10
    )


def test_fine_tuning_keeps_all_but_the_last_layer():
    before = load_model(SHIPPED)
    after = training.carried_over(before, evolve(before.card, levels=LEVELS)).state_dict()
    changed = {key for key, value in before.state_dict().items() if not value.equal(after[key])}
    assert changed == {"judge.5.weight", "judge.5.bias"}


def test_attributions_add_up_to_the_change_of_the_score():
    model = load_model(SHIPPED)
    sequence = np.random.default_rng(0).uniform(0, 25, (5, len(FEATURES)))
    inputs, lengths = model.inputs([sequence])
    change = model.scores([sequence])[0] - model.as_scores(model(0 * inputs, lengths)).item()
    assert attributions(model, sequence).sum() == pytest.approx(change, abs=0.005)
    assert abs(change) > 0.1


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["0", "0.33", "1", ""], ([0, 0.33, 1], False)),
        (['"0,5"', "1", "NA", "0"], ([0.5, 1, 0], False)),
        (["0", "3.0", "2", ""], ([0, 1, 2 / 3], True)),
        (["Very Low", "very_high", "low", "2"], ([0, 1, 1 / 3, 2 / 3], True)),
        (["1", "2", "3", "4"], "levels from 0 to 3"),
        (["0.5", "2", "3", "1"], "scores from 0 to 1"),
        (["1", "1", "1", ""], "two different labels"),
        (["1", "keen", "0", ""], "line 3: engagement must be a number"),
    ],
)
def test_labels_as_people_write_them(written, expected):
    Path("a.csv").touch()
    rows = [f"a.csv,{' ANA ' if n % 2 else 'Ana'},{each}" for n, each in enumerate(written)]
    Path("l.csv").write_text("\r\n".join(["File,Person,Engagement", *rows]), "utf-8-sig")
    rows = read_labels(Path("l.csv"), ["engagement"])
    assert {row.person for row in rows} == {"ana"}
    if isinstance(expected, str):
        with pytest.raises(ConfigError, match=expected):
            labels_of(rows, "engagement")
    else:
        values, are_levels = labels_of(rows, "engagement")
        assert ([*values.values()], are_levels) == expected


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (["a.csv,A,0", "b.csv,A,1"], [], "two people at least"),
        (["a.csv,A,0", "gone.csv,B,1"], [], "line 3: there is no file"),
        (["a.csv,A,0", "a.csv,B,1"], [], "another person"),
        (["a.csv,A,0", "b.csv,,1"], [], "person is empty"),
        (["a.csv,A,0", "two.csv,B,1"], [], "several people at once; name one in a face_id"),
        (["a.csv,A,0", "two.csv,B,1,,7"], [], "no face with the face_id 7"),
        (["a.csv,A,0", "b.csv,B,1,500"], [], "line 3: no segment"),
        (["a.csv,A,0", "b.csv,B,1"], ["--label", "joy"], "columns file, person, joy"),
        (["a.csv,A,0", "b.csv,B,1"], ["--features", "hands"], "--features takes"),
        (["a.csv,A,0", "b.csv,B,1"], ["-o", "a.csv"], "a.csv exists"),
        (["a.csv,A,0", "b.csv,B,1"], ["--privacy-profile", "no-emotion"], "forbids"),
        (["a.csv,A,0", "b.csv,B,1"], ["--exclude-name", "B"], "cannot be applied"),
    ],
)
def test_what_cannot_be_trained_on_is_refused(rows, flags, message):
    for name, faces in ("a.csv", 1), ("b.csv", 1), ("two.csv", 2):
        openface_file(name, 5, faces=faces)
    Path("l.csv").write_text("\n".join(["file,person,engagement,start_s,face_id", *rows]))
    result = run("train", "l.csv", "-o", "model.safetensors", *flags)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not Path("model.safetensors").exists()


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    frames = (sample_frame(yaw=25 * (n % 2), roll=n).pixels for n in range(8))
    return write_recording(tmp_path_factory.mktemp("pair") / "pair.mp4", frames, 1)


def test_a_recording_and_its_openface_file_give_the_same_features(pair):
    left = Settings(exclude_region=("0.5,0,0.5,1",))
    analyze(pair, "out", config=left, frames_per_minute=60, per_face=True, report="openface")
    direct, exported = (
        footage.person(None).features(Span(0, 8), 10)
        for footage in (Footage(pair, left), Footage(Path("out/openface.csv"), Settings()))
    )
    assert direct == pytest.approx(exported, abs=0.02, nan_ok=True)
    with pytest.raises(ConfigError, match="several people"):
        Footage(pair, Settings()).person(None)


def test_a_stored_model_scores_as_it_did_and_gets_its_action_units(pair):
    model = load_model(STORED)
    assert model.scores([np.ones((3, len(FEATURES)))])[0] == pytest.approx(0.5754, abs=1e-4)
    own = {"fusion": "bilstm", "plugins": {"bilstm": {"model": STORED}}}
    lean, detailed = (analyze(pair, per_face=each, **own).intervals[0] for each in (False, True))
    assert (lean.frames, lean.engagement) == (8, detailed.engagement)
    with pytest.raises(EngageError, match="emotion stage is off"):
        analyze(pair, emotion="none", **own)
    with pytest.raises(ConfigError, match="at least 60 frames"):
        analyze(pair, frames_per_minute=12, **own)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": "2"}, "upgrade"),
        ({"format": "other"}, "not a model of engage-bilstm"),
        ({"card": "{"}, "damaged"),
        (
            {"card": '{"features": ["yaw mean"], "label": "", "levels": [], "segment_s": 5}'},
            "damaged",
        ),
        (None, "damaged"),
    ],
)
def test_a_wrong_model_file_is_named(change, message):
    with safe_open(SHIPPED, "numpy") as file:
        save_file(load_file(SHIPPED), "model", file.metadata() | (change or {}))
    if not change:
        Path("model").write_bytes(b"\x80\x04cos\nsystem\n.")
    with pytest.raises(ConfigError, match=message):
        load_model(Path("model"))


def test_openfaces_own_file_has_all_three_groups(data):
    (series,) = Footage(data / "data/openface/openface2_sample.csv", Settings()).tracks
    assert np.isfinite(series.features(series.span, 10)).all()


def test_the_shipped_model_on_emotiws_validation_videos(data):
    arrays = np.load(data / "data/labels/emotiw_openface_15seg.npz")
    pitch, yaw, roll, *_, pitch_sd, yaw_sd, roll_sd = np.degrees(arrays["x_val"][..., 51:]).T
    features = np.stack([yaw, yaw_sd, -pitch, pitch_sd, roll, roll_sd]).T
    assert np.mean((load_model(SHIPPED).scores(list(features)) - arrays["y_val"]) ** 2) <= 0.08


def test_the_meetings_minute_of_most_looking_away_scores_lowest(data):
    off = dict.fromkeys(("landmarks", "emotion", "yawn", "audio"), "none")
    report = analyze(data / "data/meeting/meeting.mp4", "out", fusion="bilstm", **off)
    scores = {interval.start_s: interval.engagement for interval in report.intervals}
    assert scores.pop(180) is None
    assert min(scores, key=scores.get) == 60
    assert {path.name for path in Path("out").iterdir()} == {
        "report.json",
        "timeline.csv",
        "report.html",
    }
