"""The calls for the common cases. They import the pipeline only when called."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from engage_fw.events import Observer
    from engage_fw.records import FaceRecord
    from engage_fw.report import Report


def analyze(
    recording: str | Path,
    output: str | Path | None = None,
    *,
    config: str | Path | None = None,
    observers: Sequence[Observer] = (),
    **settings: Any,
) -> Report:
    """Analyse a recording, and write the report's files if `output` names a folder.

    `settings` are the keys of `engage.toml`, such as `frames_per_minute=30`, `emotion="none"` or
    `plugins={"retinaface": {"threshold": 0.7}}`. Raises `EngageError`.
    """
    from engage_fw.pipeline import Run
    from engage_fw.settings import load_settings

    run = Run(load_settings(config, settings), observers)
    return run.analyze(Path(recording), None if output is None else Path(output))


def analyze_pictures(
    pictures: Iterable[str | Path], *, config: str | Path | None = None, **settings: Any
) -> dict[Path, tuple[FaceRecord, ...]]:
    """The faces of each picture, or of each picture in a folder. Raises `EngageError`."""
    from engage_fw import picture_run
    from engage_fw.media.pictures import find_pictures
    from engage_fw.settings import load_settings

    results = picture_run.analyze_pictures(find_pictures(map(Path, pictures)), load_settings(config, settings))
    for error in results.errors.values():
        raise error
    return results.faces


def load_report(path: str | Path) -> Report:
    """Read a `report.json`, given the file or its folder. Raises `EngageError`."""
    from engage_fw import report_file

    return report_file.load_report(path)
