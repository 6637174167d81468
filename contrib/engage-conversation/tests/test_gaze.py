import csv
from pathlib import Path

import numpy as np
import pytest
from engage_conversation.gaze.cli import app
from engage_conversation.gaze.labels import DIRECTIONS, label
from engage_conversation.gaze.pair import Tracker, Wearer
from engage_conversation.gaze.samples import gaze_per_frame
from engage_conversation.gaze.sync import offset_s, onsets
from pympi.Elan import Eaf
from scipy import signal
from typer.testing import CliRunner

from engage_fw import SAMPLE_RATE, Clip, ConfigError, EngageError, load_plugin, open_recording
from engage_fw.testing import sample_faces, write_recording

PAIR = """
[tracker]
resolution = [720, 576]
time_unit = "ms"

[[wearer]]
name = "A"
video = "a.mp4"
gaze = "a.csv"

[[wearer]]
name = "B"
video = "b.mp4"
gaze = "b.csv"
"""
ROWS = [(0, 100.5, 50), (40, 110, 50), (80, "", ""), (120, 0, 0), (160, 140, 80), (320, 200, 100)]


def gaze(*arguments, status=0):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def table(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def sound_of(path):
    return np.concatenate(
        [clip.part(clip.start_s, clip.end_s).samples for clip in open_recording(path).clips()]
    )


def heard_elsewhere(samples, seed):
    """Through another room and microphone."""
    rng = np.random.default_rng(seed)
    room = np.r_[1, rng.normal(0, 0.03, 3000) * np.exp(-np.arange(3000) / 700)]
    wet = 0.3 * signal.fftconvolve(samples, room)[: len(samples)]
    return (wet + rng.normal(0, 0.1 * wet.std(), len(wet))).astype(np.float32)


def onsets_of(samples):
    return onsets([Clip(0, len(samples) / SAMPLE_RATE, samples)])


@pytest.mark.parametrize("offset", [0, 0.137, -3.512, 17.303])
def test_known_offsets_are_found_to_40_ms(data, offset):
    talk, skipped = sound_of(data / "data/diarization/dev00.flac"), round(abs(offset) * SAMPLE_RATE)
    both = onsets_of(talk), onsets_of(heard_elsewhere(talk[skipped:], 0))
    assert offset_s(*(both if offset >= 0 else both[::-1])) == pytest.approx(offset, abs=0.04)


def test_recordings_that_share_no_sound_are_refused(data):
    sounds = [
        onsets_of(sound_of(path)) for path in sorted(data.glob("data/diarization/trn0[0-4].flac"))
    ]
    sounds.append(onsets_of(np.zeros(10 * SAMPLE_RATE, np.float32)))
    for number, first in enumerate(sounds):
        for second in sounds[:number]:
            with pytest.raises(EngageError, match="share no sound"):
                offset_s(first, second)


@pytest.mark.parametrize(
    "text",
    [
        "time,x,y\n" + "\n".join(",".join(map(str, row)) for row in ROWS),
        "Export\n\nNote\tTime\t X\tY\r\n"
        + "\r\n".join("\t".join(map(str, ("a, b", *row))) for row in ROWS),
        "\ufefftime;x;y;\n"
        + "\n;;\n".join(
            ";".join(str(cell or "NA" if cell == "" else cell).replace(".", ",") for cell in row)
            for row in ROWS
        ),
    ],
)
def test_samples_are_read_scaled_and_only_short_gaps_filled(text):
    Path("a.csv").write_text(text, "utf-8")
    points = gaze_per_frame(
        Wearer("A", Path("a.mp4"), Path("a.csv")),
        Tracker((200, 100), time_unit="ms"),
        np.arange(9) * 0.04,
    )
    assert points[:, 0] == pytest.approx(
        [0.5025, 0.55, 0.6, 0.65, 0.7, np.nan, np.nan, np.nan, 1], nan_ok=True
    )
    assert points[2, 1] == pytest.approx(0.6)


@pytest.mark.parametrize(("limit", "lost"), [({}, 4), ({"min_confidence": 0}, 0)])
def test_samples_of_low_confidence_are_no_gaze(limit, lost):
    rows = (f"{n},{0.02 if 3 <= n < 7 else 0.97},0.5,0.5\n" for n in range(10))
    Path("a.csv").write_text("time,Confidence,x,y\n" + "".join(rows))
    wearer = Wearer("A", Path("a.mp4"), Path("a.csv"))
    points = gaze_per_frame(wearer, Tracker((1, 1), **limit), range(10))
    assert np.isnan(points[:, 0]).sum() == lost


def test_a_wrong_time_unit_is_noticed():
    Path("a.csv").write_text("time,x,y\n" + "".join(f"{n * 40},5,5\n" for n in range(100)))
    for unit in "s", "us":
        with pytest.raises(ConfigError, match="time_unit"):
            gaze_per_frame(
                Wearer("A", Path("a.mp4"), Path("a.csv")),
                Tracker((9, 9), time_unit=unit),
                np.arange(100) * 0.04,
            )


def test_labels_follow_the_outline_and_the_trackers_accuracy():
    face = sample_faces()[0]
    (points,), fine = load_plugin("landmarks", "dlib68").find_landmarks([face]), np.array([1, 1])
    eye, _, nose, left, right = np.array(face.points)
    assert [
        label(points, at, fine)
        for at in (eye, nose - (0, 6), (left + right) / 2, points[8] - (0, 6))
    ] == ["face eyes", "face nose", "face mouth", "face"]
    around = (
        nose + 300 * np.array([np.cos(turn), np.sin(turn)]) for turn in np.arange(8) * np.pi / 4
    )
    assert [label(points, at, fine) for at in around] == [
        f"averted {direction}" for direction in DIRECTIONS
    ]
    below = points[8] + (0, 8)
    assert [label(points, below, np.array(px)).split()[0] for px in ((10, 3), (3, 10))] == [
        "averted",
        "face",
    ]
    assert (label(None, nose, fine), label(points, np.full(2, np.nan), fine)) == (
        "no face",
        "no gaze",
    )


@pytest.fixture
def pair(data):
    """Two real clips as two wearers' views at 5 frames a second. B starts 2 s after A.

    In the session both look at the face for 2 s. Then A looks left until 4 s, and B up until
    6 s. From 4 s on A's tracker has no gaze, and from 6 s on B's view has no face.
    """
    talk = sound_of(data / "data/diarization/dev00.flac")[2 * SAMPLE_RATE : 12 * SAMPLE_RATE]
    for name, clip, start in ("a", "bbaf2n", 0), ("b", "lrwp9a", 2):
        source = open_recording(
            data / f"data/clips/{clip}.mpg", head_pose="none", emotion="none", landmarks="none"
        )
        seen = list(source.frames(np.arange(0.3, 2.8, 0.25).tolist())) * 5
        pictures, rows = [], ["time,x,y"]
        for number, (frame, record) in enumerate(seen[: 50 - 5 * start]):
            time_s, (x, y) = number / 5 + start - 2, record.faces[0].box.centre
            pictures.append(frame.pixels * (name == "a" or time_s < 6))
            at = (x, y) if time_s < 2 else (5, y) if name == "a" else (x, 5)
            rows.append(
                f"{number * 200},{2 * at[0]},{2 * at[1]}"
                if name == "b" or time_s < 4
                else f"{number * 200},,"
            )
        write_recording(
            f"{name}.mp4", pictures, 5, heard_elsewhere(talk[start * SAMPLE_RATE :], start)
        )
        Path(f"{name}.csv").write_text("\n".join(rows))
    Path("pair.toml").write_text(PAIR)


def seconds(speech_act):
    return {
        (r["gazer"], r["behaviour"]): round(float(r["seconds"]), 1)
        for r in table("out/summary.csv")
        if r["speech_act"] == speech_act
    }


def test_a_pair_from_start_to_finish(pair):
    assert gaze("sync", "a.mp4", "b.mp4") == "2.00\n"
    assert "A 40 0.0% 50.0% B 40 25.0% 0.0%" in " ".join(
        gaze("label", "pair.toml", "-o", "out").split()
    )
    assert {row["label"] for row in table("out/frames.csv") if 2 <= float(row["time_s"]) < 3.9} == {
        "averted left",
        "averted up",
    }
    gaze("summarize", "out")
    whole = seconds("(whole session)")
    assert [
        whole[key]
        for key in (
            ("both", "mutual contact"),
            ("both", "mutual aversion"),
            ("A", "no gaze"),
            ("B", "no face"),
        )
    ] == [2, 2, 4, 2]

    eaf = Eaf("out/pair.eaf")
    assert [media["TIME_ORIGIN"] for media in eaf.media_descriptors] == ["2000", "0"]
    assert "speech" in {text for *_, text in eaf.get_annotation_data_for_tier("segments")}
    eaf.remove_all_annotations_from_tier("A speech act")
    eaf.add_annotation("A speech act", 3000, 6000, "Thinking; =Laugh")
    eaf.add_annotation("A gaze correction", 4000, 5000, "Averted down-left")
    eaf.to_file("out/pair.eaf")
    gaze("summarize", "out")
    assert (seconds("thinking")["both", "mutual aversion"], seconds("'=laugh")["A", "no gaze"]) == (
        2,
        1,
    )
    assert Path("out/summary.png").read_bytes().startswith(b"\x89PNG")
    assert "may hold your work" in gaze("label", "pair.toml", "-o", "out", status=2)

    gaze("render", "pair.toml", "-o", "out")
    assert [open_recording(f"out/check-{n}.mp4").recording.duration_s for n in (1, 2)] == [8, 8]
    eaf.add_annotation("B gaze correction", 0, 100, "shoes")
    eaf.to_file("out/pair.eaf")
    assert "use one of" in gaze("summarize", "out", status=2)


def test_privacy_rules_apply(pair):
    assert "forbids" in gaze(
        "label", "pair.toml", "-o", "out", "--privacy-profile", "strict", status=2
    )
    assert "not speakers" in gaze("label", "pair.toml", "-o", "out", "--exclude-region", "0,0,1,1")
    assert {row["face_found"] for row in table("out/frames.csv")} == {"0"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("resolution", "resolutoin", "did you mean"),
        ("720, ", "", "two positive"),
        ('gaze = "b.csv"', "", "gaze is missing"),
        ('"B"', '"A"', "different names"),
    ],
)
def test_a_wrong_pair_file_is_refused(old, new, message):
    Path("pair.toml").write_text(PAIR.replace(old, new))
    assert message in gaze("label", "pair.toml", "-o", "out", status=2)
