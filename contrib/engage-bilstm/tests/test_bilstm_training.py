"""Labels files, `train` and `explain`."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve
from engage_bilstm import training
from engage_bilstm.attribution import attributions
from engage_bilstm.cli import app
from engage_bilstm.features import FEATURES, feature_names
from engage_bilstm.labels import labels_of, read_labels
from engage_bilstm.model import LEVELS, Card, load_model
from engage_bilstm.plugin import SHIPPED
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors import safe_open
from typer.testing import CliRunner

from engage_fw import (
    ConfigError,
)

quick = settings(derandomize=True, max_examples=40, deadline=None, database=None)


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
