"""Where the voice encoder's weights are: Resemble AI's Resemblyzer, under Apache-2.0."""

from importlib.util import find_spec
from pathlib import Path

from engage_fw import ModelFile, model_folder

ENCODER = ModelFile(
    name="resemblyzer/pretrained.pt",
    url="https://github.com/resemble-ai/Resemblyzer/raw/15d828edebe0/resemblyzer/pretrained.pt",
    sha256="39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e",
)


def find_encoder() -> Path | None:
    """The fetched file, or the one in an installed Resemblyzer, which is not imported."""
    if (model_folder() / ENCODER.name).exists():
        return ENCODER.locate()
    package = find_spec("resemblyzer")
    return Path(package.origin).with_name("pretrained.pt") if package and package.origin else None
