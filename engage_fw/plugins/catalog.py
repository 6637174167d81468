"""Finding installed plugins by name, and importing only those asked for."""

import inspect
from collections import defaultdict
from importlib.metadata import EntryPoint, entry_points

from engage_fw.errors import ConfigError, PluginError, unknown
from engage_fw.plugins.base import API_VERSION, INFERENCES, Plugin
from engage_fw.plugins.stages import STAGES


def package_of(entry: EntryPoint) -> tuple[str, str]:
    """The name and version of the distribution that declares an entry point."""
    return (entry.dist.name, entry.dist.version) if entry.dist else (entry.module, "unknown")


def summary_of(plugin: type[Plugin]) -> str:
    return inspect.cleandoc(plugin.__doc__ or "").partition("\n")[0]


class Catalog:
    """The plugins that are installed now, by stage and name."""

    def __init__(self) -> None:
        installed = entry_points()
        self.entries: dict[str, dict[str, list[EntryPoint]]] = {}
        for stage in STAGES.values():
            named = defaultdict(list)
            for entry in installed.select(group=stage.group):
                named[entry.name].append(entry)
            self.entries[stage.name] = dict(sorted(named.items()))

    @property
    def names(self) -> set[str]:
        return {name for named in self.entries.values() for name in named}

    def entry(self, stage: str, name: str) -> EntryPoint:
        if name not in self.entries[stage]:
            if others := [STAGES[other].flag for other in STAGES if name in self.entries[other]]:
                raise ConfigError(
                    f"plugin {name!r} is for {' and '.join(others)}, not {STAGES[stage].flag}"
                )
            raise unknown(f"{stage} plugin", name, self.entries[stage])
        first, *rivals = self.entries[stage][name]
        if rivals:
            packages = " and ".join(sorted(package_of(entry)[0] for entry in (first, *rivals)))
            raise ConfigError(f"{packages} both provide the {stage} plugin {name!r}; uninstall one")
        return first

    def load(self, stage: str, name: str) -> type[Plugin]:
        entry = self.entry(stage, name)
        title = f"{stage} plugin {name!r} of {package_of(entry)[0]}"
        try:
            plugin = entry.load()
        except (Exception, SystemExit) as error:
            raise PluginError(
                f"{title} cannot be imported: {type(error).__name__}: {error}"
            ) from error
        if not (isinstance(plugin, type) and issubclass(plugin, Plugin)):
            raise PluginError(f"{title} is not a subclass of engage_fw.Plugin")
        if plugin.api != API_VERSION:
            raise PluginError(
                f"{title} was written for hook API {plugin.api}, but this engage has API "
                f"{API_VERSION}; upgrade the older of the two"
            )
        for field, known in (
            ("needs", STAGES),
            ("uses", STAGES),
            ("infers", INFERENCES),
            ("matches", ("name", "photo")),
        ):
            stated = getattr(plugin, field) or ()
            if isinstance(stated, str) or not set(stated) <= set(known):
                raise PluginError(
                    f"{title}: `{field}` must be a tuple drawn from {', '.join(known)}, "
                    f"not {stated!r}"
                )
        return plugin
