"""The built-in ways to find a listed person."""

import bz2
import hashlib
import http.server
import threading
from functools import partial
from pathlib import Path

import dlib
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from engage_fw import Box, ModelFile, Plugin, is_name
from engage_fw.testing import sample_frame
from engage_plugins.privacy.photo.descriptor import Descriptor
from engage_plugins.privacy.photo.likeness import verdicts
from engage_plugins.privacy.tile_name.tiles import captions_of


@pytest.mark.parametrize(
    ("caption", "name", "expected"),
    [
        ("lvan Petrov", "Ivan Petrov", True),
        ("DavidKim", "david  kim", True),
        ("Chloe Martin (host)", "Chloé Martin", True),
        ("Chloe Martin (she/h...", "Chloe Martin", True),
        ("Dr. Ana Ruiz - Sales", "Ana Ruiz", True),
        ("Ruiz, Ana", "Ana Ruiz", True),
        ("Soren Weiss", "Søren Weiß", True),
        ("王 小明", "王小明", True),
        ("Anna Ruiz", "Ana Ruiz", None),
        ("David", "David Kim", None),
        ("arter", "Ben Carter", None),
        ("David Kim's iPhone", "David Kim", None),
        ("Alexandra Konstant...", "Alexandra Konstantinopoulos", None),
        ("Guest (Ana Ruiz)", "Ana Ruiz", None),
        ("Ana Silva", "Ana Ruiz", False),
        ("Hana Sato", "Ana Ruiz", False),
        ("Diana", "Ana", False),
        ("王大力", "王小明", False),
    ],
)
def test_names(caption, name, expected):
    assert is_name(caption, name) is expected


@given(
    st.text(st.characters(categories=["Lu", "Ll"], max_codepoint=0x24F), min_size=1),
    st.sampled_from(["", " (Host)", " [Guest]"]),
)
def test_a_name_is_itself_with_any_suffix(name, suffix):
    assert is_name(name + suffix, name)


def test_a_face_never_takes_its_neighbours_caption():
    grid = [
        Box(10 + 480 * column, 250 + 270 * row, 90, 16) for row in range(2) for column in range(3)
    ]
    face = Box(480 + 190, 60, 100, 130)
    assert captions_of(face, grid) == [1]
    assert captions_of(face, [grid[0], *grid[2:]]) == []
    assert captions_of(face, grid[:1]) == []


def test_a_track_between_the_limits_or_with_two_people_gets_no_verdict():
    def at(axis, *distances):
        return [np.eye(8)[axis] * distance for distance in distances]

    tracks = {
        1: at(0, 0.3, 0.4, 0.6),
        2: at(1, 0.7, 0.8, 0.55),
        3: at(2, 0.55, 0.56),
        4: at(3, 0.8, 0.8, 0.8, 0.8, 0.35),
        5: at(4, 0.3, 0.3, 0.3, 0.8),
        6: at(5, 0.59),
        7: at(0, 0.65, 0.65),  # far from the photo, but like track 1
    }
    assert verdicts(tracks, [np.zeros(8)]) == {1: True, 2: False}


def test_the_descriptor_is_dlibs(dlib_models):
    path = dlib_models / "dlib_face_recognition_resnet_model_v1.dat"
    chip = sample_frame().pixels[110:260, 245:395].copy()
    expected = dlib.face_recognition_model_v1(str(path)).compute_face_descriptor(chip)
    assert Descriptor(path, torch.device("cpu"))(torch.tensor(chip[None]))[
        0
    ].tolist() == pytest.approx(list(expected), abs=1e-4)


@pytest.fixture
def maker(tmp_path, monkeypatch):
    monkeypatch.setenv("ENGAGE_MODEL_DIR", str(tmp_path / "models"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "a.dat.bz2").write_bytes(bz2.compress(b"weights"))
    with http.server.HTTPServer(
        ("127.0.0.1", 0), partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("a.dat.bz2", b"weights", None),
        ("a.dat.bz2", b"others", "wrong SHA-256"),
        ("gone", b"", "cannot download"),
    ],
)
def test_models_are_fetched_and_checked(maker, install, engage, file, content, message):
    model = ModelFile("a.dat", f"{maker}/{file}", hashlib.sha256(content).hexdigest())
    install("face", "needy", type("Needy", (Plugin,), {"models": (model,)}))
    result = engage("models", "fetch", "needy", status=1 if message else 0)
    if message:
        assert message in result.stderr
        assert not Path("models/a.dat").exists()
    else:
        assert model.locate().read_bytes() == b"weights"
        Path("models/a.dat").write_bytes(b"tampered")
        assert "not the published file" in engage("plugins", "needy").stdout
