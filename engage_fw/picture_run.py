"""The face stages on separate pictures, under the same privacy rules as a recording."""

from collections.abc import Sequence
from pathlib import Path

from attrs import evolve, frozen

from engage_fw.bus import Bus
from engage_fw.errors import ConfigError, MediaError
from engage_fw.events import Observer
from engage_fw.privacy.gate import Gate
from engage_fw.privacy.rules import load_rules
from engage_fw.records import FaceRecord
from engage_fw.selection import select
from engage_fw.settings import Settings
from engage_fw.sources import PictureFrames
from engage_fw.stages import PICTURE_STAGES
from engage_fw.watching import Watcher


@frozen
class PictureResults:
    faces: dict[Path, tuple[FaceRecord, ...]]
    errors: dict[Path, MediaError]


def analyze_pictures(paths: Sequence[Path], settings: Settings, observers: Sequence[Observer] = ()) -> PictureResults:
    settings = evolve(settings, per_face=True, frame=None, track="none")
    rules = load_rules(settings)
    if any(person.times for person in rules.people):
        raise ConfigError("a consent file has times, which pictures do not have")
    picks = [pick for pick in select(settings, rules, PICTURE_STAGES) if pick.stage != "frame"]
    if not any(pick.stage == "face" for pick in picks):
        raise ConfigError(f"the face stage is off (privacy profile: {rules.profile.name})")
    bus = Bus(picks, settings.context, observers)
    source, gate = PictureFrames(paths), Gate(rules, bus)
    bus.load()
    gate.enrol()
    records = Watcher(source, bus, gate, per_face=True).watch(range(len(source.paths)))
    return PictureResults({source.paths[int(record.time_s)]: record.faces for record in records}, source.errors)
