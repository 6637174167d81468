"""Which plugins a run uses. A combination that cannot or may not work is refused here."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePath
from typing import Any

import attrs
from attrs import frozen

from engage_fw.config.settings import Settings
from engage_fw.config.structuring import structured
from engage_fw.errors import ConfigError, PrivacyError, unknown
from engage_fw.logs import log
from engage_fw.plugins.base import FRAMES_PER_MINUTE, Context, Plugin
from engage_fw.plugins.catalog import Catalog, package_of
from engage_fw.plugins.stages import PICTURE_STAGES, SOUND_STAGES, STAGES, Stage
from engage_fw.privacy.rules import Rules
from engage_fw.records.report import PluginInfo

MATCHERS = {"name": "tile-name", "photo": "photo"}


@frozen
class Pick:
    stage: str
    name: str
    version: str
    kind: type[Plugin]
    options: Any

    def __str__(self) -> str:
        return f"{self.stage} plugin {self.name!r}"

    @property
    def info(self) -> PluginInfo:
        options = attrs.asdict(
            self.options, value_serializer=lambda _, __, value: _publishable(value)
        )
        return PluginInfo(self.name, self.version, options)


def _publishable(value: Any) -> Any:
    """A report names no folder of the machine that made it."""
    if isinstance(value, PurePath) or (isinstance(value, str) and Path(value).is_absolute()):
        return PurePath(value).name
    return (
        value if isinstance(value, bool | int | float | list | tuple | dict | None) else str(value)
    )


def options_for(kind: type[Plugin], name: str, settings: Settings, catalog: Catalog) -> Any:
    """Plugins of two stages may share a name, and with it a table: each takes its own keys."""
    table = settings.plugins.get(name, {})
    foreign = {key.replace("-", "_") for key in table} - attrs.fields_dict(kind.Options).keys()
    theirs = {
        key
        for stage, named in catalog.entries.items()
        if foreign and name in named
        for key in foreign & attrs.fields_dict(catalog.load(stage, name).Options).keys()
    }
    own = {key: value for key, value in table.items() if key.replace("-", "_") not in theirs}
    return structured(kind.Options, own, f"options of {name}")


def select(settings: Settings, rules: Rules, stages: Collection[str] = STAGES) -> list[Pick]:
    """The user's choices for `stages`, and each default that can work beside them."""
    catalog = Catalog()
    if strangers := settings.plugins.keys() - catalog.names:
        raise unknown("plugin", min(strangers), catalog.names)

    def pick(stage: str, name: str) -> Pick:
        kind = catalog.load(stage, name)
        options = options_for(kind, name, settings, catalog)
        return Pick(stage, name, package_of(catalog.entry(stage, name))[1], kind, options)

    def consider(stage: Stage, name: str, chosen: bool) -> None:
        # The stage is judged first, so that a default which is ruled out is never imported.
        obstacle = _stage_obstacle(stage, picks, rules) or _plugin_obstacle(
            candidate := pick(stage.name, name), picks, rules
        )
        if not obstacle:
            picks.append(candidate)
        elif chosen:
            raise ConfigError(f"{stage.name} plugin {name!r} {obstacle}")

    picks: list[Pick] = []
    for stage in (stage for stage in STAGES.values() if stage.name in stages):
        for name, chosen in candidates(stage, settings):
            consider(stage, name, chosen)
        if stage.name == "privacy":
            picks += (pick("privacy", name) for name in _matchers(picks, settings, rules, catalog))
    for name in settings.plugins.keys() - {each.name for each in picks}:
        log.info(f"options of {name} are unused, because it is not picked")
    return picks


def context_for(settings: Settings, picks: Sequence[Pick]) -> Context:
    rate = settings.frames_per_minute or max(
        [FRAMES_PER_MINUTE, *(p.kind.frames_per_minute for p in picks)]
    )
    for pick in picks:
        if rate < pick.kind.frames_per_minute:
            raise ConfigError(
                f"{pick} needs at least {pick.kind.frames_per_minute:g} frames per minute"
            )
    stages = frozenset(pick.stage for pick in picks)
    return Context(settings.device, rate, settings.interval, settings.per_face, stages)


def _matchers(picks: list[Pick], settings: Settings, rules: Rules, catalog: Catalog) -> list[str]:
    """The built-in privacy plugins that it takes, beside those picked, to find everyone listed."""
    stages = {pick.stage for pick in picks}
    if rules.methods and "frame" in stages and "face" not in stages and settings.plugin:
        raise PrivacyError(
            "extra plugins would see the listed people, who cannot be found with --face none"
        )
    covered = {method for pick in picks if pick.stage == "privacy" for method in pick.kind.matches}
    names = [MATCHERS[method] for method in sorted(rules.methods - covered) if "face" in stages]
    for name in names:
        if "none" in settings.privacy or name not in catalog.entries["privacy"]:
            raise PrivacyError(
                f"the privacy plugin {name!r} is needed for the people listed, "
                "but is disabled or not installed"
            )
    return names


def candidates(stage: Stage, settings: Settings) -> Iterator[tuple[str, bool]]:
    """Names, and whether the user chose them. Choices add to the defaults of a stage of many."""
    chosen = settings.chosen(stage.name)
    if not chosen or (stage.many and "none" not in chosen):
        yield from ((name, False) for name in stage.default if name not in chosen)
    yield from ((name, True) for name in chosen if name != "none")


def _stage_obstacle(stage: Stage, earlier: list[Pick], rules: Rules) -> str | None:
    if stage.name in PICTURE_STAGES and stage.name != "privacy" and not rules.profile.video:
        return f"needs frames, which privacy profile {rules.profile.name} forbids"
    if stage.name == "tone" and rules.profile.fewest_people > 1:
        return f"describes single speakers, which privacy profile {rules.profile.name} forbids"
    return _forbidden(stage.infers, rules) or _missing(
        [stage.follows] if stage.follows else [], earlier
    )


def _plugin_obstacle(pick: Pick, earlier: list[Pick], rules: Rules) -> str | None:
    if pick.stage != "privacy":
        if pick.kind.infers is None and rules.profile.forbids:
            return (
                f"does not state what it infers, so privacy profile {rules.profile.name} refuses it"
            )
        if forbidden := _forbidden(pick.kind.infers or (), rules):
            return forbidden
    hears = pick.stage in SOUND_STAGES or hasattr(pick.kind, "analyze_clip")
    if hears and "identity" in (pick.kind.infers or ()) and (rules.opted_out or rules.opt_in_lists):
        return "tells voices apart, and an excluded person's voice cannot be taken out of the sound"
    return _missing(set(pick.kind.needs) - {pick.stage}, earlier)


def _forbidden(inferences: Collection[str], rules: Rules) -> str | None:
    if clash := sorted(rules.profile.forbids & set(inferences)):
        return f"infers {' and '.join(clash)}, which privacy profile {rules.profile.name} forbids"
    return None


def _missing(needs: Collection[str], earlier: list[Pick]) -> str | None:
    if missing := sorted(set(needs) - {pick.stage for pick in earlier}):
        return f"needs the {missing[0]} stage before it, and that is off or comes later"
    return None
