"""A plugin that a run uses, with its options and measures."""

from collections.abc import Collection, Sequence
from typing import Any

from attrs import frozen

from engage_fw.errors import ConfigError
from engage_fw.plugins.base import Plugin
from engage_fw.plugins.options import publishable
from engage_fw.plugins.stages import PICTURE_STAGES, SOUND_STAGES, STAGES
from engage_fw.records.measures import Measure
from engage_fw.records.report import PluginInfo


@frozen(eq=False)
class Pick:
    stage: str
    name: str
    version: str
    kind: type[Plugin]
    options: Any
    chosen: bool = True  # by the user, and not as a default
    measures: tuple[Measure, ...] = ()  # those of the plugin's that are on

    def __str__(self) -> str:
        return f"{self.stage} plugin {self.name!r}"

    @property
    def info(self) -> PluginInfo:
        return PluginInfo(self.name, self.version, publishable(self.options), *self.licences)

    @property
    def licences(self) -> tuple[str | None, str | None]:
        """That of the weights, where there are any, and that of the code."""
        return self.kind.licence_for(self.options), self.kind.code_licence or self.kind.licence

    @property
    def declared(self) -> Collection[Measure]:
        """All that the plugin measures with its options, whether on or off."""
        return self.kind.measures_for(self.options)

    @property
    def inputs(self) -> set[str]:
        """The stages and measures whose results it reads."""
        return {*self.kind.needs, *self.kind.uses}

    @property
    def outputs(self) -> set[str]:
        return {self.stage, *(measure.name for measure in self.measures)}

    def has_work(self, watching: bool, listening: bool) -> bool:
        """Whether a run that has frames, sound or both needs this plugin loaded."""
        if self.stage == "measure":
            return any(listening if each.per == "sound" else watching for each in self.measures)
        if self.stage in (*PICTURE_STAGES, "slides"):
            return watching
        return listening or self.stage not in SOUND_STAGES

    @property
    def hears(self) -> bool:
        """Whether it is given sound."""
        hooks = {"detect_audio_events", "classify_tone", "analyze_clip", "transcribe"}
        return any(hasattr(self.kind, hook) for hook in hooks & STAGES[self.stage].hooks.keys())


def in_working_order(picks: Sequence[Pick]) -> list[Pick]:
    """In the order of the stages, but each after the plugins whose results it reads."""
    ordered: list[Pick] = []

    def place(pick: Pick, waiting: tuple[Pick, ...]) -> None:
        if pick in waiting:
            raise ConfigError(f"{pick} and {waiting[-1]} each wait for the other's results")
        if pick not in ordered:
            for other in picks:
                involves_measure = "measure" in (pick.stage, other.stage)
                if involves_measure and other is not pick and pick.inputs & other.outputs:
                    place(other, (*waiting, pick))
            ordered.append(pick)

    for pick in picks:
        place(pick, ())
    return ordered
