"""Choosing where a network runs."""

from types import ModuleType

from engage_fw.errors import ConfigError


def pick_device(name: str, torch: ModuleType) -> str:
    """The torch device for `Context.device`. Pass the `torch` module, which engage never imports.

    `auto` is CUDA where there is one, and otherwise the CPU. MPS is used only on request, because
    it aborts the process when two threads use it. Raises `ConfigError` if the device is absent.
    """
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if name != "cpu" and not getattr(torch, name).is_available():
        raise ConfigError(f"torch finds no {name} device here; use --device cpu")
    return name
