"""What is installed, what state it is in, and what the settings pick."""

from collections.abc import Collection, Iterator
from typing import Any

import attrs
from attrs import frozen

from engage_fw.config.settings import Settings
from engage_fw.errors import EngageError, unknown
from engage_fw.plugins.base import Context, Plugin
from engage_fw.plugins.catalog import Catalog, package_of, summary_of
from engage_fw.plugins.licences import allows_commercial_use
from engage_fw.plugins.models import ModelFile
from engage_fw.plugins.options import options_for
from engage_fw.plugins.selection import candidates
from engage_fw.plugins.stages import STAGES
from engage_fw.records.measures import Measure


@frozen
class OptionInfo:
    name: str
    default: Any
    doc: str


@frozen
class Installed:
    stage: str
    name: str
    package: str
    version: str
    picked: bool
    ready: bool
    problem: str | None
    summary: str
    licence: str | None
    code_licence: str | None
    commercial_use: bool
    needs: tuple[str, ...]
    infers: tuple[str, ...] | None
    options: tuple[OptionInfo, ...]
    measures: tuple[Measure, ...]


def options_of(plugin: type[Plugin]) -> tuple[OptionInfo, ...]:
    def default_of(field: Any) -> Any:
        is_plain = isinstance(field.default, bool | int | float | str | tuple)
        return field.default if is_plain else None

    fields = attrs.fields(plugin.Options)
    return tuple(OptionInfo(f.name, default_of(f), f.metadata.get("doc", "")) for f in fields)


def inventory(settings: Settings) -> Iterator[Installed]:
    """Every plugin. A broken one comes with its cause, and stops nothing."""
    catalog = Catalog()
    for stage in STAGES.values():
        picked = {name for name, _ in candidates(stage, settings)}
        for name, entries in catalog.entries[stage.name].items():
            kind, licence, problem = Plugin, None, None
            try:
                kind = catalog.load(stage.name, name)
                options = options_for(stage.name, name, settings, catalog)
                licence = kind.licence_for(options)
                kind(options, Context(settings.device)).check()
            except EngageError as error:
                problem = str(error)
            except Exception as error:
                problem = f"{type(error).__name__}: {error}"
            infers = None if kind.infers is None else tuple(kind.infers)
            code_licence = kind.code_licence or kind.licence
            summary = "" if kind is Plugin else summary_of(kind)
            for package, version in map(package_of, entries):
                yield Installed(
                    stage.name,
                    name,
                    package,
                    version,
                    name in picked,
                    not problem,
                    problem,
                    summary,
                    licence,
                    code_licence,
                    allows_commercial_use(licence) and allows_commercial_use(code_licence),
                    tuple(kind.needs),
                    infers,
                    options_of(kind),
                    tuple(kind.measures),
                )


def wanted_models(settings: Settings, names: Collection[str]) -> list[ModelFile]:
    """The published files of the named plugins, or of those that a preset picks, or else of all."""
    catalog = Catalog()
    for name in set(names) - catalog.names:
        raise unknown("plugin", name, catalog.names)
    models: dict[ModelFile, None] = {}
    for stage in STAGES.values():
        wanted = [name for name in catalog.entries[stage.name] if name in names or not names]
        if settings.preset and not names:
            wanted = [name for name, _ in candidates(stage, settings)]
        for name in wanted:
            try:
                options = options_for(stage.name, name, settings, catalog)
                models |= dict.fromkeys(catalog.load(stage.name, name)(options).model_files())
            except Exception:
                if names or settings.preset:  # a broken plugin that was not asked for stops nothing
                    raise
    return list(models)
