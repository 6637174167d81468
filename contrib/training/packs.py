"""Packs: prepared training data, small enough to move to the machine that trains."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from engage_fw.crops import Array

Sample = dict[str, Any]


def encoded(rgb: Array, quality: int) -> bytes:
    return cv2.imencode(".webp", rgb[..., ::-1], [cv2.IMWRITE_WEBP_QUALITY, quality])[1].tobytes()


def decoded(content: bytes) -> Array:
    return np.asarray(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB))


def write(path: Path, samples: list[Sample]) -> None:
    """Each sample has `content` bytes and the same further fields, each of one shape."""
    contents = [sample["content"] for sample in samples]
    fields = {key: np.array([s[key] for s in samples]) for key in samples[0] if key != "content"}
    fields = {k: v.astype(np.float16) if v.dtype.kind == "f" else v for k, v in fields.items()}
    fields["content"] = np.frombuffer(b"".join(contents), np.uint8)
    fields["ends"] = np.cumsum([len(content) for content in contents])
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part.npz")
    np.savez_compressed(unfinished, allow_pickle=False, **fields)
    unfinished.replace(path)


def read(path: Path) -> list[Sample]:
    fields = {
        k: v.astype(np.float32) if v.dtype.kind == "f" else v for k, v in np.load(path).items()
    }
    contents = np.split(fields.pop("content"), fields.pop("ends")[:-1])
    return [
        {"content": content.tobytes(), **{key: values[index] for key, values in fields.items()}}
        for index, content in enumerate(contents)
    ]


def cached(path: Path, make: Callable[[], Iterable[Sample]]) -> list[Sample]:
    if not path.exists():
        print(f"preparing {path.name}", flush=True)
        write(path, list(make()))
    return read(path)
