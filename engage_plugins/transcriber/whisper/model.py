"""Whisper through Transformers."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from engage_fw import SAMPLE_RATE, ConfigError, pick_device
from engage_fw.crops import Array

MOST_TOKENS = 160  # more than a quote holds, in most scripts
# Whisper's own signs of invented words: text that repeats itself, and a low mean log-probability.
MOST_COMPRESSION, LEAST_LOG_PROBABILITY = 2.4, -1.0


def _is_repetitive(text: str) -> bool:
    content = text.encode()
    return len(content) > MOST_COMPRESSION * len(zlib.compress(content))


class Recognizer:
    def __init__(self, folder: Path, language: str | None, device: str) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self._processor = transformers.WhisperProcessor.from_pretrained(folder)
            network, loading = transformers.WhisperForConditionalGeneration.from_pretrained(
                folder, dtype=torch.float32, output_loading_info=True
            )
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise ConfigError(f"{folder} holds no Whisper model that can be read") from error
        if loading["missing_keys"]:
            raise ConfigError(f"the weights in {folder} are not those of a whole Whisper model")
        self._network = network.to(pick_device(device, torch))
        self._task = self._task_for(language and language.lower())

    def _task_for(self, language: str | None) -> dict[str, Any]:
        known = getattr(self._network.generation_config, "lang_to_id", None) or {"<|en|>": 0}
        if language and f"<|{language}|>" not in known:
            raise ConfigError(f"the model has no language {language!r}; give a code such as en")
        return {"task": "transcribe", "language": language} if len(known) > 1 else {}

    @torch.inference_mode()
    def transcribe(self, sounds: Sequence[Array]) -> list[str | None]:
        """The words of each sound of up to 30 s, or None where they seem to be invented."""
        features = self._processor(list(sounds), sampling_rate=SAMPLE_RATE, return_tensors="pt")
        # Encoded here, since `generate` would do it twice: once more to tell the language.
        encoded = self._network.get_encoder()(features.input_features.to(self._network.device))
        found = self._network.generate(
            encoder_outputs=encoded,
            max_new_tokens=MOST_TOKENS,
            return_dict_in_generate=True,
            output_scores=True,
            **self._task,
        )
        tokens = found.sequences[:, -len(found.scores) :]
        steps = zip(found.scores, tokens.T, strict=True)
        scores = torch.cat([each.log_softmax(1).gather(1, at[:, None]) for each, at in steps], 1)
        is_word = tokens != self._network.generation_config.eos_token_id
        means = scores.where(is_word, 0).sum(1) / is_word.sum(1).clamp(min=1)
        texts = self._processor.batch_decode(tokens, skip_special_tokens=True)
        # The limit on tokens can cut a character in two.
        return [
            None if mean < LEAST_LOG_PROBABILITY or _is_repetitive(text) else text.strip(" \ufffd")
            for text, mean in zip(texts, means, strict=True)
        ]
