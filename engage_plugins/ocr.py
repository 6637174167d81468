"""Loading RapidOCR, for every plugin that reads text."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from engage_fw import EngageError


def require_ocr(purpose: str) -> None:
    """For `Plugin.check`. `purpose` begins the message, as in "reading titles"."""
    if not (find_spec("rapidocr") and find_spec("onnxruntime")):
        raise EngageError(f"{purpose} needs RapidOCR; install engage-fw with its `names` extra")


def load_ocr(parameters: Mapping[str, Any]) -> Any:
    """A RapidOCR engine with the models of its own wheel."""
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_vertical_padding": False,
            "Det.limit_type": "max",
            **parameters,
        }
    )
