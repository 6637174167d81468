"""`report.json`: to and from the report record."""

import json
from pathlib import Path
from typing import Any

import cattrs
from cattrs.preconf.json import make_converter

from engage_fw.errors import EngageError
from engage_fw.records.report import SCHEMA_VERSION, Report

FILE_NAME = "report.json"

_converter = make_converter()
_converter.register_unstructure_hook(float, lambda value: round(value, 4))
# Extras and options are plain JSON already, and must not be rounded.
_converter.register_unstructure_hook_func(lambda kind: kind is Any, lambda value: value)


def to_json(report: Report) -> bytes:
    return f"{_converter.dumps(report, indent=1)}\n".encode()


def load_report(path: str | Path) -> Report:
    """Read a `report.json`, given the file or its folder."""
    file = Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
    try:
        content = json.loads(file.read_bytes())
        if content["schema_version"] > SCHEMA_VERSION:
            raise EngageError(f"{file} is from a later version of engage; upgrade to read it")
        return _converter.structure(content, Report)
    except OSError as error:
        raise EngageError(f"cannot read {file}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, cattrs.BaseValidationError) as error:
        raise EngageError(f"{file} is not an engage report") from error
