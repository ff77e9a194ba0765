"""The two PP-OCRv6 networks in RapidOCR's wheel. They run on the CPU, whatever runs the checkpoint's networks."""

from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Self

import openvino as ov
from openvino.preprocess import PrePostProcessor

from whatsit.model.process.cores import cores
from whatsit.model.runtime import Network
from whatsit.model.runtime.compiled import Compiler

DETECTOR_SIDE = 448
"""At 320 it misses the dose on some medicines."""
STRIP = (48, 256, 3)
"""The usual shape of a line for the recogniser. A longer one is slower."""


@dataclass(frozen=True)
class OcrNetworks:
    """Both take RGB bytes."""

    detector: Network
    """-> (n, 1, height, width): the chance that each pixel is in the core of a line."""
    recogniser: Network
    """-> (n, width / 8, characters): the chance of each character at each step."""
    characters: list[str]
    """The first is CTC's blank."""

    @classmethod
    def open(cls) -> Self:
        compiler, folder, copies = Compiler(), files("rapidocr") / "models", -(-cores() // 2)
        detector, recogniser = (compiler.core.read_model(f"{folder}/PP-OCRv6_{n}_small.onnx") for n in ("det", "rec"))
        alphabet = recogniser.get_rt_info()["framework"]["character"].value.splitlines()
        return cls(
            compiler.network(_on_bytes(detector), [(DETECTOR_SIDE, DETECTOR_SIDE, 3)], copies, {}),
            compiler.network(_on_bytes(recogniser), [STRIP], copies, {}),
            ["", *alphabet, " "],
        )


def _on_bytes(model: Any) -> Any:
    """They were trained on BGR from -1 to 1."""
    steps = PrePostProcessor(model)
    steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
    steps.input().model().set_layout(ov.Layout("NCHW"))
    steps.input().preprocess().reverse_channels().convert_element_type(ov.Type.f32).mean(127.5).scale(127.5)
    return steps.build()
