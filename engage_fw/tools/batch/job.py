"""One recording's share of a batch, as any worker can run it."""

import hashlib
import json
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import attrs
from attrs import frozen

from engage_fw.config.settings import Settings
from engage_fw.errors import EngageError, PrivacyError
from engage_fw.pipeline.run import Run
from engage_fw.privacy.rules import Policy
from engage_fw.records.people import Person
from engage_fw.records.report_file import FILE_NAME

END_BYTES = 1 << 20


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str | None:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return None


def recording_stamp(path: Path) -> str:
    """Size, time and both ends: reading a whole archive to find nothing new would take hours."""
    with path.open("rb") as file:
        status, start = path.stat(), file.read(END_BYTES)
        file.seek(max(0, status.st_size - END_BYTES))
        return _digest(
            [status.st_size, status.st_mtime_ns, hashlib.sha256(start + file.read()).hexdigest()]
        )


def setup_digest(run: Run) -> str:
    """Of everything beside the recording that shapes a report. Files count by their content."""

    def listed(people: Iterable[Person]) -> list[str]:
        return sorted(
            {_digest([p.name, list(map(file_digest, p.photos)), p.region, p.times]) for p in people}
        )

    def by_content(_: Any, __: Any, value: Any) -> Any:
        return file_digest(value) or value.name if isinstance(value, Path) else value

    settings, rules = run.settings, run.rules
    plugins = [
        [p.stage, p.name, p.version, attrs.asdict(p.options, value_serializer=by_content)]
        for p in run.bus.picks
    ]
    privacy = [
        rules.profile.name,
        listed(rules.opted_out),
        sorted({tuple(listed(each)) for each in rules.opt_in_lists}),
    ]
    return _digest(
        [
            version("engage-fw"),
            run.bus.context.frames_per_minute,
            settings.interval,
            settings.per_face,
            plugins,
            privacy,
        ]
    )


@frozen
class Job:
    name: str  # the recording's path within the archive
    recording: Path
    output: Path
    settings: Settings
    policies: tuple[Policy, ...]  # the submitter's
    setup: str


@frozen
class Outcome:
    job: Job
    report_digest: str | None = None
    error: str | None = None


def perform(job: Job) -> Outcome:
    try:
        run = Run(job.settings, extra_policies=job.policies)
        if setup_digest(run) != job.setup:
            raise PrivacyError(
                "the worker refused: its policy, "
                "consent files or plugins differ from the submitter's"
            )
        run.analyze(job.recording, job.output)
    except EngageError as error:
        return Outcome(job, error=str(error))
    return Outcome(job, file_digest(job.output / FILE_NAME))
