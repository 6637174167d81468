"""Loading dlib's shape predictors."""

from pathlib import Path
from typing import Any

import dlib

from engage_fw import ConfigError


def read_predictor(path: Path) -> Any:
    """Python reads the file, because on Windows dlib cannot open a path that is not ASCII."""
    predictor = dlib.shape_predictor.__new__(dlib.shape_predictor)
    try:
        predictor.__setstate__((path.read_bytes(),))  # dlib's own format, which runs no code
    except RuntimeError as error:
        raise ConfigError(f"{path} is not a dlib shape predictor") from error
    return predictor
