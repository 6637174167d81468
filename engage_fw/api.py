"""The calls for the common cases. They import the pipeline only when called."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from engage_fw.config.settings import Settings
    from engage_fw.pipeline.streams import Source
    from engage_fw.plugins.base import Plugin
    from engage_fw.records.events import Observer
    from engage_fw.records.faces import FaceRecord
    from engage_fw.records.report import Report

    # A file, a command's settings, False for the defaults, or None for engage.toml.
    Config = str | Path | Settings | Literal[False] | None


def _settings(config: Config, overrides: dict[str, Any]) -> Settings:
    from engage_fw.config.settings import load_settings

    return load_settings(config, overrides)


def analyze(
    recording: str | Path,
    output: str | Path | None = None,
    *,
    config: Config = None,
    observers: Sequence[Observer] = (),
    **settings: Any,
) -> Report:
    """Analyse a recording, and write the report's files if `output` names a folder.

    `settings` are the keys of `engage.toml`, such as `frames_per_minute=30`, `emotion="none"` or
    `plugins={"retinaface": {"threshold": 0.7}}`. Raises `EngageError`.
    """
    from engage_fw.pipeline.run import Run

    run = Run(_settings(config, settings), observers)
    return run.analyze(Path(recording), None if output is None else Path(output))


def analyze_pictures(
    pictures: Iterable[str | Path], *, config: Config = None, **settings: Any
) -> dict[Path, tuple[FaceRecord, ...]]:
    """The faces of each picture, or of each picture in a folder. Raises `EngageError`."""
    from engage_fw.media.pictures import find_pictures
    from engage_fw.pipeline import pictures as picture_run

    results = picture_run.analyze_pictures(
        find_pictures(map(Path, pictures)), _settings(config, settings)
    )
    for error in results.errors.values():
        raise error
    return results.faces


def open_recording(recording: str | Path, *, config: Config = None, **settings: Any) -> Source:
    """A recording's frames, faces and sound to go through yourself, under the privacy rules."""
    from engage_fw.pipeline.streams import Source

    return Source(Path(recording), _settings(config, settings))


def load_plugin(stage: str, name: str, *, device: str = "auto", **options: Any) -> Plugin:
    """An installed plugin, loaded, to call directly."""
    from engage_fw.config.structuring import structured
    from engage_fw.plugins.base import Context
    from engage_fw.plugins.catalog import Catalog

    kind = Catalog().load(stage, name)
    plugin = kind(structured(kind.Options, options, f"options of {name}"), Context(device))
    plugin.check()
    plugin.load()
    return plugin


def load_report(path: str | Path) -> Report:
    """Read a `report.json`, given the file or its folder. Raises `EngageError`."""
    from engage_fw.records import report_file

    return report_file.load_report(path)
