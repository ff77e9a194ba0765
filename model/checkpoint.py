"""A checkpoint: one safetensors file, with a validated description of every choice in its header. No pickle."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from model.errors import CheckpointError

HEADER_KEY = "whatsit"
SHIPPED = Path(__file__).parent / "weights" / "default.safetensors"
TIMM_NAME = r"^[a-z0-9_]+(\.[a-z0-9_]+)?$"
"""A name in timm's own registry, which rules out its `hf-hub:` and `local-dir:` sources."""


class Regions(BaseModel):
    """The choices that pooling by regions adds."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    segmenter: Literal["vit_small_patch14_reg4_dinov2.lvd142m"] = "vit_small_patch14_reg4_dinov2.lvd142m"
    search_width: int = Field(default=256, ge=8, le=1024)
    look_width: int = Field(default=384, ge=8, le=1024)
    calibrator: dict[str, dict[str, float]] = Field(description="For each test, a weight for each kind of evidence.")


class Description(BaseModel):
    """The defaults are `baseline`: the winner's settings (Gu et al., 2022) on ImageNet weights, untrained."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1] = 1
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
    tensors: dict[str, NDArray[Any]] = field(default_factory=dict)

    @classmethod
    def load(cls, source: str | Path) -> "Checkpoint":
        if source == "baseline":
            return cls(Description())
        path = SHIPPED if source == "default" else Path(source)
        try:
            with safe_open(path, "np") as file:
                description = Description.model_validate_json((file.metadata() or {})[HEADER_KEY])
                return cls(description, {name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
        except ValidationError as error:
            problem = error.errors()[0]
            cause = f"its description is invalid at {'.'.join(map(str, problem['loc']))}: {problem['msg']}"
        except KeyError:
            cause = "it has no Whatsit description"
        except (OSError, SafetensorError) as error:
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

    def part(self, network: str) -> dict[str, NDArray[Any]]:
        prefix = f"{network}."
        return {name.removeprefix(prefix): tensor for name, tensor in self.tensors.items() if name.startswith(prefix)}

    def digest(self) -> str:
        """The same for two checkpoints only if they have the same networks and learn the same features."""
        choices = self.description.model_dump_json(exclude={"training": True, "regions": {"calibrator"}})
        digest = hashlib.sha256(choices.encode())
        for name in sorted(self.tensors):
            digest.update(name.encode() + self.tensors[name].tobytes())
        return digest.hexdigest()[:20]
