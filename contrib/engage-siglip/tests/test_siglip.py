import csv
from pathlib import Path

import numpy as np
import pytest
from engage_siglip.descriptions import BUILT_IN, ORDINARY, Descriptions
from engage_siglip.files import TOKENIZER, WEIGHTS
from engage_siglip.plugin import Siglip
from safetensors.numpy import load_file

from engage_fw import EngageError, analyze_pictures, model_folder
from engage_fw.config.settings import load_settings
from engage_fw.plugins.selection import select
from engage_fw.records.rules import Rules
from engage_fw.testing import Contract

NOTES = {"notes": "a person writing notes"}
needs_model = pytest.mark.skipif(
    not all((model_folder() / file.name).exists() for file in (WEIGHTS, TOKENIZER)),
    reason="run `engage models fetch siglip`",
)


class MadeUpEncoder:
    """Each behaviour has an axis of its own, and a picture's brightness picks one."""

    def __init__(self, *_):
        self.axes = np.eye(768, dtype=np.float32) * 0.1

    def sentences(self, sentences):
        def axis(sentence):
            fits = (any(map(sentence.endswith, each)) for each in BUILT_IN.values())
            return next((n for n, fit in enumerate(fits) if fit), len(BUILT_IN))

        return self.axes[list(map(axis, sentences))] * 10

    def showing(self, axis):
        return load_file(ORDINARY)["vector"] + self.axes[axis]

    def pictures(self, portraits):
        return [self.showing(int(each.mean()) % 8) for each in portraits]


class TestContract(Contract):
    stage, name, options = "measure", "siglip", {"behaviours": NOTES}

    @pytest.fixture(autouse=True)
    def without_the_model(self, monkeypatch):
        monkeypatch.setattr("engage_fw.ModelFile.locate", lambda _: None)
        monkeypatch.setattr("engage_siglip.encoder.Encoder", MadeUpEncoder)


@pytest.mark.parametrize(("axis", "behaviour"), list(enumerate([*BUILT_IN, "notes"])))
def test_only_the_behaviour_that_is_shown_holds(axis, behaviour):
    encoder = MadeUpEncoder()
    descriptions, picture = Descriptions(encoder.sentences, NOTES), encoder.showing(axis)
    assert descriptions.own(picture) == {"notes": behaviour == "notes"}
    likely = {name for name, odds in descriptions.built_in(picture).items() if odds > 0}
    assert likely == {behaviour} - {"notes"}


def measures(**settings):
    settings = load_settings(False, {"measure": "siglip", **settings})
    return {pick.name: pick.measures for pick in select(settings, Rules()) if pick.measures}


def test_it_replaces_the_hands_and_adds_what_the_config_describes():
    Path("team.toml").write_text(
        'measure = ["siglip"]\n[plugins.siglip.behaviours]\nnotes = "a person writing notes"\n'
        '[measures.notes]\nengagement = "for"'
    )
    picks = {pick.name: pick for pick in select(load_settings("team.toml", {}), Rules())}
    own = {measure.name: measure for measure in picks["siglip"].measures}
    assert "hands" not in picks
    assert "eyes" in picks
    assert own["hand_raised"].engagement == own["notes"].engagement == "for"


def test_a_described_behaviour_counts_as_an_inference_of_emotion():
    declared = Siglip.measures_for(Siglip.Options({"drinking": "a bored person"}))
    (described,) = (measure for measure in declared if measure.name == "drinking")
    assert "emotion" in described.infers


@pytest.mark.parametrize(
    ("behaviours", "message"),
    [
        ({"notes": " "}, "has no description"),
        ({"a/b": "a person"}, "cannot name a behaviour"),
        ({"notes": 3}, "text in quotes"),
        ("a person writing notes", "behaviours"),
        ({"yawning": "a person yawning"}, "itself uses the name"),
    ],
)
def test_a_bad_behaviour_is_refused(behaviours, message):
    with pytest.raises(EngageError, match=message):
        measures(plugins={"siglip": {"behaviours": behaviours}})


def test_a_missing_model_is_named_and_not_downloaded(monkeypatch, tmp_path):
    monkeypatch.setenv("ENGAGE_MODEL_DIR", str(tmp_path))
    with pytest.raises(EngageError, match="engage models fetch"):
        Siglip().check()
    assert not list(tmp_path.iterdir())


@needs_model
def test_real_webcam_frames(data):
    rows = list(csv.DictReader((data / "data/behaviours/labels.csv").read_text().splitlines()))
    labels = {data / "data/behaviours" / row["file"]: row["label"] for row in rows[10::40]}
    options = {"siglip": {"behaviours": {"sipping": "a person drinking", **NOTES}}}
    found = analyze_pictures(labels, measure="siglip", plugins=options)
    faces = [(labels[path], each[0]) for path, each in found.items() if each]
    for label, says in {
        "hand_raised": lambda face: face.measures["hand_raised"],
        "yawning": lambda face: bool(face.yawning),
        "drinking": lambda face: face.measures["sipping"],
        "writing": lambda face: face.measures["notes"],
    }.items():
        assert np.mean([says(face) == (shown == label) for shown, face in faces]) >= 0.9, label
