import pytest
from engage_yunet import MODEL

from engage_fw import model_folder
from engage_fw.testing import Contract


@pytest.mark.skipif(not (model_folder() / MODEL.name).exists(), reason="run `engage models fetch`")
class TestYuNet(Contract):
    stage, name = "face", "yunet"
