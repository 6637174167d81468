"""Nothing is sent anywhere."""

import os
import subprocess
import sys

import pytest
from PIL import Image

from engage_fw.testing import sample_frame, write_sample_meeting

sealed = pytest.importorskip("sealed", reason="network namespaces are Linux's")
in_a_namespace = pytest.mark.skipif(not sealed.is_available(), reason="needs `unshare --net`")
SEND_TO_ITSELF = """
import ctypes, socket
own = socket.socket(type=socket.SOCK_DGRAM)
own.bind(("127.0.0.1", 0))
own.connect(own.getsockname())
ctypes.CDLL(None).send(own.fileno(), b"x", 1, 0)
"""


@in_a_namespace
def test_a_packet_from_native_code_is_noticed():
    assert sealed.packets_sent_by(sys.executable, "-c", SEND_TO_ITSELF) > 0


@in_a_namespace
def test_a_run_with_every_kind_of_model_sends_nothing(with_dlib_models, tmp_path):
    pytest.importorskip("rapidocr")
    Image.fromarray(sample_frame().pixels[:, :640]).save("a.png")
    video = write_sample_meeting(tmp_path / "a.mp4", 5)
    exclusions = "--exclude-name", "Ana Ruiz", "--exclude-photo", "a.png"
    command = sys.executable, "-m", "engage_fw", "analyze", video, "-o", "out", *exclusions
    assert sealed.packets_sent_by(*command) == 0


def test_onnx_runtimes_telemetry_is_off_before_any_plugin_can_import_it():
    code = "import engage_fw, os, sys; print(os.environ[sys.argv[1]], 'onnxruntime' in sys.modules)"
    variable = "ORT_DISABLE_TELEMETRY"
    environment = {name: value for name, value in os.environ.items() if name != variable}
    printed = subprocess.check_output([sys.executable, "-c", code, variable], env=environment)
    assert printed.split() == [b"1", b"False"]
