"""The base class of plugins."""

from collections.abc import Collection
from typing import Any, ClassVar

import pluggy
from attrs import field, frozen, validators

from engage_fw.plugins.models import ModelFile

API_VERSION = 1
FRAMES_PER_MINUTE = 12
INFERENCES = ("emotion", "engagement", "identity")

hookimpl = pluggy.HookimplMarker("engage")


@frozen
class Context:
    """The settings of the run that concern a plugin. `device` is auto, cpu, cuda or mps."""

    device: str = "auto"
    frames_per_minute: float = FRAMES_PER_MINUTE
    interval_s: float = 60
    per_face: bool = False
    stages: Collection[str] = ()  # those that are on


def option(default: Any, doc: str, low: float | None = None, high: float | None = None) -> Any:
    """A field of a plugin's `Options`, with its line of help and its range."""
    limits = [
        check(limit)
        for check, limit in ((validators.ge, low), (validators.le, high))
        if limit is not None
    ]
    return field(default=default, validator=validators.optional(limits), metadata={"doc": doc})


class Plugin:
    """Subclass this, add `@hookimpl` methods, and name the class in an entry point.

    A run makes one instance, however many stages it serves, and calls it from one thread at a time.
    """

    api: ClassVar[int] = API_VERSION
    """The version of the hooks that the plugin was written for."""

    needs: ClassVar[Collection[str]] = ()
    """The stages whose results it uses."""

    uses: ClassVar[Collection[str]] = ()
    """The stages whose results it uses if they are on."""

    infers: ClassVar[Collection[str] | None] = None
    """Which of `INFERENCES` it makes. Profiles other than `standard` refuse None, "not stated".

    `identity` is telling people apart, or reporting on single people.
    """

    matches: ClassVar[Collection[str]] = ()
    """For a privacy plugin: whether `match_person` goes by `name`, by `photo` or by both."""

    frames_per_minute: ClassVar[float] = 0
    """The least sampling rate that it works at. It raises the default; less is refused."""

    models: ClassVar[Collection[ModelFile]] = ()
    """Published files that it needs, for `engage models fetch` to download."""

    @frozen
    class Options:
        """Replace with an attrs class of `option(...)` fields; `[plugins.NAME]` fills it."""

    def __init__(self, options: Any = None, context: Context | None = None) -> None:
        self.options: Any = self.Options() if options is None else options
        self.context = context or Context()

    def check(self) -> None:
        """Raise `EngageError`, saying what to do, if a package or file is missing."""
        for model in self.models:
            model.locate()

    def load(self) -> None:
        """Import heavy packages and read models. Called once, before the first hook."""
