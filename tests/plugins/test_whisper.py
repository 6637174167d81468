import shutil

import numpy as np
import pytest

from engage_fw import SAMPLE_RATE, Clip, ConfigError, ModelFile, load_plugin, open_recording
from engage_fw.testing import sample_clip


def test_it_writes_down_speech_and_invents_nothing_for_noise(data, tiny_whisper):
    speech = next(open_recording(data / "data/audio/librispeech/1688-142285-0001.ogg").clips())
    hiss = np.random.default_rng(0).normal(0, 0.01, 5 * SAMPLE_RATE).astype(np.float32)
    whisper = load_plugin("transcriber", "whisper", model=str(tiny_whisper))
    words, *others = whisper.transcribe([speech, Clip(0, 5, hiss), sample_clip()])
    assert "margaret" in words.lower()
    assert others == [None, None]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "small"}, "run `engage models fetch whisper --set whisper.model=small`"),
        ({"model": "./missing folder"}, "neither a folder"),
        ({"model": "."}, "has no config.json"),
    ],
)
def test_a_model_that_is_not_there_is_never_downloaded(monkeypatch, tmp_path, options, message):
    monkeypatch.setenv("ENGAGE_MODEL_DIR", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(ConfigError, match=message):
        load_plugin("transcriber", "whisper", **options)


def test_an_unknown_language_and_broken_weights_are_refused(tiny_whisper, tmp_path):
    with pytest.raises(ConfigError, match="no language 'elvish'"):
        load_plugin("transcriber", "whisper", model=str(tiny_whisper), language="elvish")
    folder = shutil.copytree(tiny_whisper, tmp_path / "m", ignore=lambda *_: ["model.safetensors"])
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ConfigError, match="no Whisper model"):
        load_plugin("transcriber", "whisper", model=str(folder))


def test_fetch_brings_the_model_that_the_options_name(engage, monkeypatch):
    monkeypatch.setattr(ModelFile, "fetch", lambda file: file.url)
    urls = engage("models", "fetch", "whisper", "--set", "whisper.model=tiny").stdout.split()
    assert len(urls) == 6
    assert all("/openai/whisper-tiny/resolve/" in url for url in urls)
