import math
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve
from engage_openface import OpenFaceReport, read_openface

from engage_fw import ConfigError, Context, FrameRecord, HeadPose, analyze
from engage_fw.testing import Contract, sample_observations, write_sample_meeting


class TestOpenFace(Contract):
    stage, name = "report", "openface"


def test_units_signs_and_only_what_was_measured():
    face = evolve(sample_observations().frames[0].faces[0], pose=HeadPose(30, 10, -5))
    frames = [
        FrameRecord(1.5, (face, evolve(face, track=2, pose=None), evolve(face, counted=False)))
    ]
    text = OpenFaceReport().render_report(frames)["openface.csv"]
    assert text.splitlines() == [
        "frame, face_id, timestamp, confidence, success, pose_Rx, pose_Ry, pose_Rz, AU01_c, AU12_c",
        "1, 1, 1.500, 0.99, 1, -0.1745, 0.5236, -0.0873, 0, 1",
        "1, 2, 1.500, 0.99, 0, 0, 0, 0, 0, 0",
    ]
    for form in (
        text,
        text.replace(", ", ","),
        text.upper().replace("\n", ", REMARK\n"),
        "\ufeff" + text.replace(", ", ";").replace(".", ",").replace("\n", "\r\n"),
    ):
        Path("a.csv").write_bytes(form.encode())
        good, failed = read_openface("a.csv")
        assert (good.time_s, good.pose.yaw, good.pose.pitch, good.pose.roll) == pytest.approx(
            (1.5, 30, 10, -5), abs=0.01
        )
        assert (failed.pose, failed.action_units, good.action_units) == (
            None,
            {},
            {"AU01": 0, "AU12": 1},
        )


def test_a_real_file_has_the_signs_that_its_own_landmarks_show(data):
    rows = [
        row for row in read_openface(data / "data/openface/openface2_sample.csv") if row.success
    ]
    points = np.array([row.landmarks for row in rows])
    across = points[:, 45] - points[:, 36]
    nose = points[:, 30] - (points[:, 0] + points[:, 16]) / 2
    shown = {
        "roll": np.arctan2(across[:, 1], across[:, 0]),
        "yaw": -(nose * across).sum(1),
        "pitch": nose[:, 0] * across[:, 1] - nose[:, 1] * across[:, 0],
    }
    for angle, values in shown.items():
        assert np.corrcoef([getattr(row.pose, angle) for row in rows], values)[0, 1] > 0.5, angle
    assert math.isfinite(rows[0].intensities["AU12"])


def test_a_whole_run(tmp_path):
    video = write_sample_meeting(tmp_path / "a.mp4", 10)
    with pytest.raises(ConfigError, match="--per-face"):
        analyze(video, "out", report="openface")
    analyze(video, "out", report="openface", per_face=True, audio="none")
    rows = read_openface("out/openface.csv")
    assert [(row.success, len(row.landmarks), len(row.action_units)) for row in rows] == [
        (True, 68, 12)
    ] * 10


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2", "no header"),
        ("timestamp,x_0\n1,high", "line 2: x_0 must be a number"),
        ("timestamp,x_0\n1", "x_0 is empty"),
    ],
)
def test_another_file_is_refused(text, message):
    Path("a.csv").write_text(text)
    with pytest.raises(ConfigError, match=message):
        read_openface("a.csv")


@pytest.mark.parametrize("nan", ["-nan(ind)", "nan", "-nan", "-1.#IND00", "inf"])
def test_what_openface_could_not_compute_is_left_out(nan):
    lines = [f"0, 0, {nan}, {nan}, {nan}, 0", f"1, 1, {nan}, 0, 0, 1", "2, 1, 0, 0, 0, 1"]
    Path("a.csv").write_text(
        "\n".join(["timestamp, success, pose_Rx, pose_Ry, pose_Rz, AU12_c", *lines])
    )
    assert [(row.success, row.pose, row.action_units) for row in read_openface("a.csv")] == [
        (False, None, {}),
        (True, None, {"AU12": 1}),
        (True, HeadPose(0, 0, 0), {"AU12": 1}),
    ]


def test_gaze_comes_from_the_vectors_where_the_angles_are_missing():
    header = "timestamp,x_0," + ",".join(f"gaze_{eye}_{axis}" for eye in "01" for axis in "xyz")
    Path("old.csv").write_text(f"{header}\n0,5,0.5,0.5,-0.5,0.5,-0.5,-0.5")
    (row,) = read_openface("old.csv", shapes=False)
    assert row.gaze == pytest.approx((-45, 0))
    assert "x_0" not in row.values


def test_gaze_is_written_in_openfaces_signs_and_a_row_without_it_keeps_its_pose():
    face = sample_observations().frames[0].faces[0]
    faces = (
        evolve(face, measures={"gaze_yaw": 20.0, "gaze_pitch": -10.0}),
        evolve(face, measures={}),
    )
    writer = OpenFaceReport(context=Context(measures={"gaze_yaw", "gaze_pitch"}))
    Path("a.csv").write_text(writer.render_report([FrameRecord(0, faces)])["openface.csv"])
    seen, unseen = read_openface("a.csv")
    assert (seen.values["gaze_angle_x"], seen.values["gaze_angle_y"]) == (-0.3491, 0.1745)
    assert seen.gaze == pytest.approx((20, -10), abs=0.01)
    assert unseen.gaze is None
    assert unseen.pose == seen.pose
