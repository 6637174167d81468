"""Writing results so that a failure leaves no half of them, and no file of the user's is lost."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from attrs import evolve

from engage_fw.errors import ConfigError, EngageError, PluginError
from engage_fw.plugins.manager import Bus
from engage_fw.records.faces import FrameRecord
from engage_fw.records.report import Report
from engage_fw.records.report_file import FILE_NAME, load_report, to_json

STAGING_PREFIX = ".engage-staging-"


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C and a polite kill for the moment in which files change places."""
    caught: list[int] = []
    numbers = (
        (signal.SIGINT, signal.SIGTERM)
        if threading.current_thread() is threading.main_thread()
        else ()
    )
    handlers = {n: signal.signal(n, lambda number, _: caught.append(number)) for n in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for caught_number in caught:
            signal.raise_signal(caught_number)


def write_files(folder: Path, files: Mapping[str, bytes], remove: Collection[str] = ()) -> None:
    """Write everything beside its place first, and move it in only once all of it is on disk."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=folder) as staging:
            for name, content in files.items():
                with Path(staging, name).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            with _uninterrupted():
                for name in remove:
                    (folder / name).unlink(missing_ok=True)
                for name in files:
                    Path(staging, name).replace(folder / name)
    except OSError as error:
        raise EngageError(f"cannot write to {folder}: {error.strerror}") from error


def check_writable(folder: Path) -> None:
    """So that a wrong path shows before the work, not after it."""
    existing = next(
        path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path)
    )
    if not existing.is_dir():
        raise ConfigError(f"cannot write to {folder}: {existing} is not a folder")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise EngageError(f"cannot write to {folder}: permission denied")


def check_new_file(path: Path, overwrite: bool) -> None:
    """The same for one file, which a command replaces only with its `--overwrite` flag."""
    if path.is_dir():
        raise ConfigError(f"{path} is a folder, where the name of a file is due")
    if os.path.lexists(path) and not overwrite:
        raise ConfigError(f"{path} exists; choose another name, or add --overwrite")
    check_writable(path.parent)


def rendered(report: Report, frames: Sequence[FrameRecord] | None, bus: Bus) -> dict[str, bytes]:
    """The files of all picked report plugins."""
    files: dict[str, bytes] = {}
    for pick in bus.serving("render_report"):
        for name, content in bus.call(pick, "render_report", report=report, frames=frames).items():
            if name.lower() in map(str.lower, (FILE_NAME, *files)):
                raise PluginError(f"{pick} writes {name}, which another part of the run writes too")
            files[name] = content
    return files


class OutputFolder:
    """`report.json` lists the files that belong to it. Only those are ever replaced or removed."""

    def __init__(self, path: Path, expected: Collection[str] = ()) -> None:
        check_writable(path)
        self.path = path
        self._refuse_to_replace(expected, self._own_files(self._earlier()))

    def _earlier(self) -> Report | None:
        try:
            return load_report(self.path) if os.path.lexists(self.path / FILE_NAME) else None
        except EngageError as error:
            raise ConfigError(
                f"{error}, and would be replaced; move it or choose another folder"
            ) from error

    def _own_files(self, earlier: Report | None) -> list[str]:
        listed = earlier.files if earlier else ()
        return [name for name in listed if Path(name).name == name and (self.path / name).is_file()]

    def _refuse_to_replace(self, names: Collection[str], own: Collection[str]) -> None:
        for name in names:
            if name not in own and os.path.lexists(self.path / name):
                raise ConfigError(
                    f"{self.path / name} is not from an earlier analysis, and would be replaced; "
                    "move it or choose another folder"
                )

    def publish(self, report: Report, files: Mapping[str, bytes]) -> Report:
        """Write the report and its files. Another report's files go; its own stay."""
        earlier = self._earlier()
        own = self._own_files(earlier)
        self._refuse_to_replace(files, own)
        is_same_run = earlier == report and earlier.timings == report.timings
        report = evolve(
            report, files=tuple(dict.fromkeys([FILE_NAME, *(own if is_same_run else ()), *files]))
        )
        for leftover in self.path.glob(f"{STAGING_PREFIX}*"):  # of a run that was killed outright
            shutil.rmtree(leftover, ignore_errors=True)
        write_files(self.path, {FILE_NAME: to_json(report), **files}, set(own) - set(report.files))
        return report
