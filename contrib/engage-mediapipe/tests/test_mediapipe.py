import pytest
from engage_mediapipe import MODEL
from engage_mediapipe.landmarker import Landmarker

from engage_fw import analyze, load_plugin, model_folder
from engage_fw.testing import Contract, sample_faces, write_sample_meeting

STAGES = ("landmarks", "head_pose", "emotion", "yawn")
pytestmark = pytest.mark.skipif(
    not (model_folder() / MODEL.name).exists(), reason="run `engage models fetch`"
)


@pytest.mark.parametrize("stage", STAGES)
class TestMediaPipe(Contract):
    name = "mediapipe"

    @pytest.fixture(autouse=True)
    def pick(self, stage):
        self.stage = stage


@pytest.mark.parametrize("angle", ["yaw", "pitch", "roll"])
def test_the_signs_of_the_pose(angle):
    plugin = load_plugin("head_pose", "mediapipe")
    positive, negative = (
        plugin.estimate_head_pose(sample_faces(**{angle: sign * 25})) for sign in (1, -1)
    )
    assert all(
        getattr(a, angle) - getattr(b, angle) > 15 for a, b in zip(positive, negative, strict=True)
    )


def test_four_stages_share_one_measurement_of_each_face(tmp_path, monkeypatch):
    passes, measure = [], Landmarker.measure
    monkeypatch.setattr(
        Landmarker, "measure", lambda *arguments: passes.append(1) or measure(*arguments)
    )
    report = analyze(
        write_sample_meeting(tmp_path / "a.mp4", 10),
        audio="none",
        **dict.fromkeys(STAGES, "mediapipe"),
    )
    assert len(passes) == 2 * 6
    assert (report.engagement, report.intervals[0].yawning) == (1, 0)
