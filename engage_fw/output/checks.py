"""The rule for every command: replace only our own earlier output, and never an input."""

import os
from collections.abc import Iterable
from pathlib import Path

from engage_fw.errors import ConfigError, EngageError
from engage_fw.files import file_ends

SIGNATURE_WITHIN = 1 << 16  # bytes from either end of a file


def check_writable(folder: Path) -> None:
    """Raise `EngageError` if a folder cannot be written to, so that this shows before the work."""
    existing = next(
        path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path)
    )
    if not existing.is_dir():
        raise ConfigError(f"cannot write to {folder}: {existing} is not a folder")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise EngageError(f"cannot write to {folder}: permission denied")


def refuse_inputs(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise `ConfigError` if one of the targets is an input, under any of its names."""
    read = {_identity(path) for path in inputs} - {None}
    for target in targets:
        if _identity(target) in read:
            raise ConfigError(
                f"{target} is an input of this command, and would be lost; write somewhere else"
            )


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def has_signature(path: Path, signature: str) -> bool:
    """Whether a file holds this text near its start or its end."""
    return path.is_file() and signature.encode() in file_ends(path, SIGNATURE_WITHIN)


def check_output(path: Path, signature: str, inputs: Iterable[Path] = ()) -> None:
    """Raise `ConfigError` unless `path` is free, or holds earlier output of the same command.

    Args:
        path: The file that a command is about to write.
        signature: Text that such output always has near its start or end, such as the header of
            a table or a comment in a picture.
        inputs: The files that the command reads. None of them is ever replaced.
    """
    check_new_file(path, overwrite=True)
    refuse_inputs([path], inputs)
    if os.path.lexists(path) and not has_signature(path, signature):
        raise ConfigError(
            f"{path} is not earlier output of this command, and would be replaced; "
            "move it or choose another name"
        )


def check_new_file(path: Path, overwrite: bool) -> None:
    """Raise `ConfigError` if a file is in the way, unless the user gave `--overwrite`."""
    if path.is_dir():
        raise ConfigError(f"{path} is a folder, where the name of a file is due")
    if os.path.lexists(path) and not overwrite:
        raise ConfigError(f"{path} exists; choose another name, or add --overwrite")
    check_writable(path.parent)
