"""The face stages on separate pictures, under the same privacy rules as a recording."""

from collections.abc import Callable, Sequence
from pathlib import Path

from attrs import evolve, frozen

from engage_fw.config.settings import Settings
from engage_fw.errors import ConfigError, MediaError
from engage_fw.media.sources import PictureFrames
from engage_fw.pipeline.video import Watcher
from engage_fw.plugins.manager import Bus
from engage_fw.plugins.selection import select
from engage_fw.plugins.stages import PICTURE_STAGES
from engage_fw.privacy.gate import Gate
from engage_fw.privacy.rules import load_rules
from engage_fw.records.events import Observer
from engage_fw.records.faces import FaceRecord, FrameRecord
from engage_fw.records.frames import Frame


@frozen
class PictureResults:
    faces: dict[Path, tuple[FaceRecord, ...]]
    errors: dict[Path, MediaError]


def analyze_pictures(
    paths: Sequence[Path],
    settings: Settings,
    observers: Sequence[Observer] = (),
    draw: Callable[[Path, Frame, FrameRecord], None] | None = None,
) -> PictureResults:
    """`draw` gets each picture, with excluded people blanked, and what was found in it."""
    settings = evolve(settings, per_face=True, frame=None, track="none")
    rules = load_rules(settings)
    if any(person.times for person in rules.people):
        raise ConfigError("a consent file has times, which pictures do not have")
    picks = [pick for pick in select(settings, rules, PICTURE_STAGES) if pick.stage != "frame"]
    if not any(pick.stage == "face" for pick in picks):
        raise ConfigError(f"the face stage is off (privacy profile: {rules.profile.name})")
    bus = Bus(picks, settings, observers)
    source, gate = PictureFrames(paths), Gate(rules, bus)
    bus.load()
    gate.enrol()
    watcher = Watcher(source, bus, gate, keep_details=True)
    records = watcher.watch(
        range(len(paths)),
        lambda frame, record: (
            draw and draw(paths[int(frame.time_s)], frame, *watcher.settled([record]))
        ),
    )
    return PictureResults(
        {source.paths[int(record.time_s)]: record.faces for record in records}, source.errors
    )
