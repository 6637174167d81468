"""How many processor cores there are to use."""

from functools import cache


@cache
def usable_cores() -> int:
    """Those that this process may use, by its affinity and its container's limit."""
    import loky

    return int(loky.cpu_count())
