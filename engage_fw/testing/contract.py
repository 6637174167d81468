"""The tests that every plugin must pass."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from attrs import evolve

from engage_fw.config.settings import load_settings
from engage_fw.pipeline.video import FACE_HOOKS
from engage_fw.plugins.manager import Bus
from engage_fw.plugins.selection import select
from engage_fw.plugins.stages import STAGES
from engage_fw.privacy.rules import Rules
from engage_fw.testing.conventions import CONVENTIONS, SAMPLES, Ask


class Contract:
    """Subclass this in a test file, with the `stage` and `name` of an installed plugin.

    The plugin is called through the real bus, which checks the types and ranges of all results.

    ```python
    class TestMine(Contract):
        stage, name = "face", "mine"
    ```
    """

    stage: ClassVar[str]
    name: ClassVar[str]
    options: ClassVar[dict[str, Any]] = {}

    def start(self) -> Ask:
        """A way to call the hooks of a fresh instance, with the stages that it needs before it."""
        key = "plugin" if self.stage == "extra" else self.stage
        settings = load_settings(
            False, {key: self.name, "plugins": {self.name: self.options}, "per_face": True}
        )
        picks = select(settings, Rules())
        own = next(pick for pick in picks if (pick.stage, pick.name) == (self.stage, self.name))
        bus = Bus([pick for pick in picks if pick is own or pick.stage in own.kind.needs], settings)
        bus.load()

        def ask(hook: str, /, **arguments: Any) -> Any:
            for earlier, attribute in FACE_HOOKS.items() if "faces" in arguments else ():
                if earlier not in STAGES[self.stage].hooks:
                    results = zip(
                        arguments["faces"],
                        bus.analyze(earlier, faces=arguments["faces"]),
                        strict=True,
                    )
                    arguments["faces"] = [
                        evolve(face, **{attribute: result}) for face, result in results
                    ]
            return bus.call(own, hook, **arguments) if own in bus.serving(hook) else None

        return ask

    def _for_each_batch(
        self, check: Callable[[Callable[[Sequence[Any]], Any], Sequence[Any]], None]
    ) -> None:
        ask = self.start()
        hook = STAGES[self.stage].hooks[0]
        if hook in SAMPLES:
            parameter, make = SAMPLES[hook]
            check(lambda batch: ask(hook, **{parameter: tuple(batch)}), make())

    def test_it_takes_an_empty_batch(self) -> None:
        def check(analyze: Callable[[Sequence[Any]], Any], _: Sequence[Any]) -> None:
            assert analyze([]) == []

        self._for_each_batch(check)

    def test_results_do_not_depend_on_the_batch(self) -> None:
        def check(analyze: Callable[[Sequence[Any]], Any], inputs: Sequence[Any]) -> None:
            together, alone = analyze(inputs), [analyze([each])[0] for each in inputs]
            assert _alike(together, alone), f"together {together}, but one by one {alone}"

        self._for_each_batch(check)

    def test_inputs_are_left_unchanged(self) -> None:
        def check(analyze: Callable[[Sequence[Any]], Any], inputs: Sequence[Any]) -> None:
            arrays = [
                each.samples if hasattr(each, "samples") else getattr(each, "frame", each).pixels
                for each in inputs
            ]
            before = [array.copy() for array in arrays]
            analyze(inputs)
            assert all(map(np.array_equal, arrays, before)), "it wrote into its input"

        self._for_each_batch(check)

    def test_it_keeps_the_conventions_of_its_stage(self) -> None:
        CONVENTIONS[self.stage](self.start())


def _alike(first: Any, second: Any) -> bool:
    """Equal, but for the rounding that a batch's size can change."""
    if hasattr(first, "__attrs_attrs__") and type(first) is type(second):
        return all(
            _alike(getattr(first, f.name), getattr(second, f.name)) for f in first.__attrs_attrs__
        )
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and _alike(
            list(first.values()), [second[key] for key in first]
        )
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(_alike, first, second))
    if isinstance(first, float | np.ndarray) and second is not None:
        return bool(np.allclose(first, second, rtol=0.01, atol=0.05))
    return bool(first == second)
