"""Where a plugin's weights are."""

from pathlib import Path

from engage_fw import ConfigError, model_folder


def locate(chosen: Path | None, shipped: Path) -> Path:
    """The file of a `weights` option, which may also be a name in ENGAGE_MODEL_DIR."""
    for path in (chosen, model_folder() / chosen.name) if chosen else (shipped,):
        if path.is_file():
            return path
    raise ConfigError(f"the weights file {chosen or shipped} does not exist")
