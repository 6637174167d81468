"""Reading the text files that users give."""

from pathlib import Path

from engage_fw.errors import ConfigError

LARGEST_FILE = 10_000_000


def read_text(path: Path, largest: int = LARGEST_FILE) -> str:
    try:
        if path.stat().st_size > largest:
            raise ConfigError(f"{path} is over the limit of {largest // 1_000_000} MB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path} is not UTF-8 text; save it as UTF-8") from error
