from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from attrs import frozen

from engage_fw import Clip, EngageError, ModelFile, Plugin, hookimpl, option
from engage_plugins.transcriber.whisper.files import folder_of, published_files

SILENT = 1e-4  # the peak below which there is nothing to hear, and Whisper would invent words


def _require_transformers() -> None:
    if not find_spec("transformers"):
        raise EngageError("it needs Transformers; install engage-fw with its `transcribe` extra")


@frozen
class _Folder:
    weights: Path


class Whisper(Plugin):
    """OpenAI's Whisper, run on this machine, in any of its 99 languages."""

    api = 2
    licence = "Apache-2.0"
    infers = ()
    reusable = True
    _folder: Path | None = None

    @frozen
    class Options:
        model: str = option(
            "base", "tiny, base or small, another model's name on Hugging Face, or a folder."
        )
        language: str | None = option(
            None, "A language code, such as de. By default it is detected."
        )

    @classmethod
    def licence_for(cls, options: Any) -> str | None:
        """Another model is judged as any folder that an option names."""
        if published_files(options.model):
            return cls.licence
        return super().licence_for(_Folder(Path(options.model).expanduser()))

    def model_files(self) -> list[ModelFile]:
        _require_transformers()
        return published_files(self.options.model)

    def check(self) -> None:
        _require_transformers()
        self._folder = self._folder or folder_of(self.options.model)

    def load(self) -> None:
        from engage_plugins.transcriber.whisper.model import Recognizer

        folder = self._folder or folder_of(self.options.model)
        self._recognizer = Recognizer(folder, self.options.language, self.context.device)

    @hookimpl
    def transcribe(self, clips: Sequence[Clip]) -> list[str | None]:
        audible = [clip for clip in clips if abs(clip.samples).max(initial=0) > SILENT]
        texts = iter(self._recognizer.transcribe([c.samples for c in audible]) if audible else ())
        return [next(texts) if clip in audible else None for clip in clips]
