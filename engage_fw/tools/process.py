"""Settings of the whole process that make a run faster. The Python API leaves its host alone."""

import atexit
import ctypes
import gc
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def tune_memory() -> None:
    # torch makes a million objects; collecting them at import and at exit would take a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # glibc would give every large tensor back to the kernel, and fault it in again for the next.
    if platform.system() == "Linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(M_TRIM_THRESHOLD, 128 << 20)


def usable_cores() -> int:
    """Those that this process may use, by its affinity and its container's limit."""
    import loky

    return int(loky.cpu_count())


def share_cores(parts: int) -> None:
    """Thread pools that each take every core fight. Call this before torch is imported."""
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # idle threads would spin
    for variable in "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM":
        os.environ.setdefault(variable, str(max(1, usable_cores() // parts)))
