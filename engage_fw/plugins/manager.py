"""The event bus of one run: it calls the picked plugins, and holds them to the hooks' contracts."""

import inspect
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pluggy

from engage_fw import hookspecs
from engage_fw.config.settings import Settings
from engage_fw.errors import EngageError, PluginError, unknown
from engage_fw.plugins.base import Plugin
from engage_fw.plugins.selection import Pick, context_for
from engage_fw.plugins.stages import STAGES
from engage_fw.plugins.validation import CHECKS
from engage_fw.records.events import Event, Observer
from engage_fw.records.spans import clock

STAGE_OF_HOOK = {hook: stage.name for stage in STAGES.values() for hook in stage.hooks}
HOOKS = (*STAGE_OF_HOOK, "on_event")
LOADING = "loading"


class Bus:
    def __init__(
        self, picks: Sequence[Pick], settings: Settings, observers: Sequence[Observer] = ()
    ) -> None:
        self.picks, self.context, self._observers = picks, context_for(settings, picks), observers
        self.timings: dict[str, float] = defaultdict(float)
        self._manager = pluggy.PluginManager("engage")
        self._manager.add_hookspecs(hookspecs)
        self._plugins: dict[tuple[str, type], Plugin] = {}
        self._hooks: dict[int, dict[str, pluggy.HookImpl]] = {}
        self._loaded: set[int] = set()
        self._emitting = threading.RLock()
        for pick in picks:
            if (pick.name, pick.kind) not in self._plugins:
                with self._blaming(pick):
                    self._plugins[pick.name, pick.kind] = pick.kind(pick.options, self.context)
                self._register(pick)
            self._check_stage(pick)
        self._locks = {id(plugin): threading.Lock() for plugin in self._plugins.values()}

    def _plugin(self, pick: Pick) -> Plugin:
        return self._plugins[pick.name, pick.kind]

    def _implementations(self, pick: Pick) -> dict[str, pluggy.HookImpl]:
        return self._hooks[id(self._plugin(pick))]

    def _register(self, pick: Pick) -> None:
        """Register a plugin, and turn each mistake that pluggy would keep quiet into an error."""
        plugin = self._plugin(pick)
        try:
            self._manager.register(plugin, str(pick))
        except pluggy.PluginValidationError as error:
            raise PluginError(f"{pick}: {' '.join(str(error).split())}") from error
        implementations = self._hooks[id(plugin)] = {
            caller.name: implementation
            for caller in self._manager.get_hookcallers(plugin) or []
            for implementation in caller.get_hookimpls()
            if implementation.plugin is plugin
        }
        for hook, implementation in implementations.items():
            if hook not in HOOKS:
                raise PluginError(f"{pick}: {unknown('hook', hook, HOOKS)}")
            if implementation.wrapper or implementation.hookwrapper:
                raise PluginError(
                    f"{pick}: wrappers are refused, as one on {hook} could undo its results"
                )
            parameters = inspect.signature(implementation.function).parameters
            if unfilled := set(parameters) - set(implementation.argnames):
                raise PluginError(
                    f"{pick}: {hook} would never be passed {min(unfilled)!r}; "
                    "make it a plain parameter without a default"
                )
            if STAGE_OF_HOOK.get(hook) == "privacy" and pick.kind not in {
                p.kind for p in self.picks if p.stage == "privacy"
            }:
                raise PluginError(
                    f"{pick} has the privacy hook {hook}, which works only with --privacy"
                )
        for hook in HOOKS:
            if hasattr(pick.kind, hook) and hook not in implementations:
                raise PluginError(f"{pick}: {hook} lacks @hookimpl, so it would never be called")

    def _check_stage(self, pick: Pick) -> None:
        stage, present = STAGES[pick.stage], self._implementations(pick)
        wanted = stage.hooks if stage.many else stage.hooks[:1]
        if pick.stage == "extra":
            wanted = (*wanted, "on_event")
        elif pick.stage == "privacy":
            wanted = (
                ("match_person",) if pick.kind.matches else ("exclude_regions", "exclude_tracks")
            )
        if not present.keys() & set(wanted):
            raise PluginError(f"{pick} must implement {' or '.join(wanted)}")

    @contextmanager
    def _blaming(
        self, pick: Pick, time_s: float | None = None, account: str | None = None
    ) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        except (Exception, SystemExit) as error:
            when = "" if time_s is None else f" at {clock(time_s)}"
            if isinstance(error, EngageError):
                raise type(error)(f"{pick}{when}: {error}") from error
            raise PluginError(f"{pick} failed{when}: {type(error).__name__}: {error}") from error
        finally:
            self.timings[account or pick.name] += time.perf_counter() - started

    def check(self, stages: Collection[str] = STAGES) -> None:
        for pick in self.picks:
            if pick.stage in stages:
                with self._blaming(pick, account=LOADING):
                    self._plugin(pick).check()

    def load(self, stages: Collection[str] = STAGES) -> None:
        self.check(stages)
        for pick in self.picks:
            plugin = self._plugin(pick)
            if pick.stage in stages and id(plugin) not in self._loaded:
                self._loaded.add(id(plugin))
                with self._blaming(pick, account=LOADING):
                    plugin.load()

    def serving(self, hook: str) -> list[Pick]:
        """The plugins that were picked for a hook's stage and implement it."""
        # An extra analyzer may write files of its own.
        stages = ("extra", "report") if hook == "render_report" else (STAGE_OF_HOOK[hook],)
        serving = {id(self._plugin(p)): p for p in self.picks if p.stage in stages}
        return [pick for pick in serving.values() if hook in self._implementations(pick)]

    def call(self, pick: Pick, hook: str, at: float | None = None, /, **arguments: Any) -> Any:
        """One plugin's checked answer. `at` is the recording's time, for error messages."""
        plugin = self._plugin(pick)
        others = [other for other in self._plugins.values() if other is not plugin]
        with self._locks[id(plugin)], self._blaming(pick, at):
            results = self._manager.subset_hook_caller(hook, others)(**arguments)
            check: Callable[..., Any] = CHECKS.get(hook, lambda result, **_: result)
            return check(results[0] if results else None, **arguments)

    def ask_all(self, hook: str, at: float | None = None, /, **arguments: Any) -> list[Any]:
        return [self.call(pick, hook, at, **arguments) for pick in self.serving(hook)]

    def analyze(self, hook: str, at: float | None = None, /, **batch: Sequence[Any]) -> list[Any]:
        """One result per input. All are None if the stage is off."""
        (inputs,) = batch.values()
        answers = self.ask_all(hook, at, **dict.fromkeys(batch, tuple(inputs))) if inputs else []
        return answers[0] if answers else [None] * len(inputs)

    def emit(self, event: Event) -> None:
        with self._emitting:
            for observer in self._observers:
                observer(event)
            for pick in {id(self._plugin(pick)): pick for pick in self.picks}.values():
                if id(self._plugin(pick)) in self._loaded and "on_event" in self._implementations(
                    pick
                ):
                    self.call(pick, "on_event", event=event)
