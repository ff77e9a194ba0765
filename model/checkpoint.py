"""A checkpoint: one safetensors file, with a validated description of every choice in its header. No pickle."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from whatsit.model import tuning
from whatsit.model.errors import CheckpointError
from whatsit.model.tensors import Tensors

HEADER_KEY = "whatsit"
SHIPPED = Path(__file__).parent / "weights" / "default.safetensors"
SEGMENTER_SIDE, CROP_SIDE = 224, 160
"""In pixels: of a teaching view for the segmenter, and of a region for the backbone and the verifier."""
TIMM_NAME = r"^[a-z0-9_]+(\.[a-z0-9_]+)?$"
"""A name in timm's own registry, which rules out its `hf-hub:` and `local-dir:` sources."""


class Regions(tuning.Section):
    """The choices that pooling by regions adds."""

    segmenter: Literal["vit_small_patch14_reg4_dinov2.lvd142m"] = "vit_small_patch14_reg4_dinov2.lvd142m"
    verifier: Literal["siglip2-base-patch16-224"] = "siglip2-base-patch16-224"
    search_width: int = Field(default=256, ge=8, le=1024)
    look_width: int = Field(default=384, ge=8, le=1024)
    verifier_width: int = Field(default=512, ge=8, le=768)
    exposure: tuning.Exposure = tuning.Exposure()
    light: tuning.Light = tuning.Light()
    saliency: tuning.Saliency = tuning.Saliency()
    outline: tuning.Outline = tuning.Outline()
    teaching: tuning.Teaching = tuning.Teaching()
    search: tuning.Search = tuning.Search()
    tracking: tuning.Tracking = tuning.Tracking()
    verification: tuning.Verification = tuning.Verification()
    keypoints: tuning.Keypoints = tuning.Keypoints()
    matching: tuning.Matching = tuning.Matching()
    reading: tuning.Reading = tuning.Reading()
    decision: tuning.Decision = tuning.Decision()
    photo: tuning.Budget = tuning.PHOTO
    stream: tuning.Budget = tuning.STREAM
    calibrators: tuning.Calibrators


class Description(BaseModel):
    """The defaults are `baseline`: the winner's settings (Gu et al., 2022) on ImageNet weights, untrained."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[2] = 2
    backbone: str = Field(default="efficientnet_b0.ra_in1k", pattern=TIMM_NAME)
    input_size: int = Field(default=224, ge=32, le=1024)
    clip_length: int = Field(default=8, ge=1, le=8, description="Frames in a support clip, and in the causal window.")
    edge_filter: bool = True
    pooling: Literal["frame", "regions"] = "frame"
    metric: Literal["cosine", "squared_distance"] = "cosine"
    scale: float = Field(
        default=32, gt=0, description="A cosine is multiplied by it; a squared distance is divided by it."
    )
    adapter: Literal["none", "feat"] = "none"
    learner: Literal["protonet", "cnaps", "simple_cnaps"] = "protonet"
    regions: Regions | None = None
    training: dict[str, JsonValue] = Field(default_factory=dict, description="How it was made. Changes no answer.")

    @model_validator(mode="after")
    def _agrees(self) -> Self:
        if (self.pooling == "regions") != (self.regions is not None):
            raise ValueError("regions must be given when pooling is regions, and only then")
        if self.regions and (self.metric != "cosine" or "efficientnet_b0" not in self.backbone):
            raise ValueError("pooling by regions needs the cosine metric and an EfficientNet-B0")
        return self


@dataclass(frozen=True)
class Checkpoint:
    """Tensors are named after their network: `encoder.*`, `adapter.*`. A backbone with none comes from the hub."""

    description: Description
    tensors: Tensors = field(default_factory=dict)

    @classmethod
    def load(cls, source: str | Path) -> Checkpoint:
        if source == "baseline":
            return cls(Description())
        path = SHIPPED if source == "default" else Path(source)
        try:
            with safe_open(path, "np") as file:
                header = json.loads((file.metadata() or {})[HEADER_KEY])
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if isinstance(header, dict) and header.get("format", 1) == 1:
                header, tensors = _from_format_1(header, tensors)
            return cls(Description.model_validate(header), tensors)
        except ValidationError as error:
            problem = error.errors()[0]
            cause = f"its description is invalid at {'.'.join(map(str, problem['loc']))}: {problem['msg']}"
        except KeyError:
            cause = "it has no Whatsit description"
        except (OSError, SafetensorError, json.JSONDecodeError) as error:
            cause = str(error)
        raise CheckpointError(
            "bad_checkpoint",
            f"Can't load the checkpoint {path}: {cause}. Give default, baseline or a file that whatsit-train wrote.",
        )

    def save(self, path: Path) -> None:
        """A reader sees the old file or the new one, never half of one."""
        partial = path.with_name(f"{path.name}.partial")
        tensors = {name: tensor.copy(order="C") for name, tensor in self.tensors.items()}
        partial.write_bytes(save(tensors, {HEADER_KEY: self.description.model_dump_json()}))
        partial.replace(path)

    def part(self, network: str) -> Tensors:
        prefix = f"{network}."
        return {name.removeprefix(prefix): tensor for name, tensor in self.tensors.items() if name.startswith(prefix)}

    def retuned(self, **sections: Any) -> Checkpoint:
        """With other numbers for recognition by regions: `retuned(verification={"damping": 0})`."""
        header = self.description.model_dump()
        for section, numbers in sections.items():
            header["regions"][section] |= numbers
        return replace(self, description=Description.model_validate(header))

    def digest(self, *, tuned: bool = True) -> str:
        """Two checkpoints share it only if they give the same answers or, if not `tuned`, have the same networks."""
        sections = {name for name, value in self.description.regions or () if isinstance(value, tuning.Section)}
        left_out: dict[str, Any] = {"training": True, "regions": set() if tuned else sections}
        digest = hashlib.sha256(self.description.model_dump_json(exclude=left_out).encode())
        for name in sorted(self.tensors):
            digest.update(name.encode() + self.tensors[name].tobytes())
        return digest.hexdigest()[:20]


def head_independent_tensors() -> Tensors:
    """The shipped tensors that belong to the frozen segmenter and verifier, and so suit any head."""
    shipped = Checkpoint.load(SHIPPED).tensors
    return {name: tensor for name, tensor in shipped.items() if name.startswith(("segmenter.", "verifier."))}


def _from_format_1(header: dict[str, Any], tensors: Tensors) -> tuple[dict[str, Any], Tensors]:
    """All that was trained is kept. A head's calibrator weighed other evidence, so it gets the shipped ones."""
    if not isinstance(header.get("regions"), dict):
        return header | {"format": 2}, tensors
    own = {name: value for name, value in header["regions"].items() if name != "calibrator"}
    used = {name: tensor for name, tensor in tensors.items() if name != "writing"}  # Only that calibrator weighed it.
    regions = Checkpoint.load(SHIPPED).description.model_dump()["regions"] | own
    return header | {"format": 2, "regions": regions}, used | head_independent_tensors()
