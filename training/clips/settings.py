"""The sections of a recipe whose trainer is `clips`."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from whatsit.model.checkpoint import Description
from whatsit.training.data.samplers import ClipSampler, Kind
from whatsit.training.data.transforms import build_transform
from whatsit.training.recipe import Recipe, Section

Choice = Literal["random", "most_blur", "least_blur", "smallest_box", "largest_box"]


class Sampling(Section):
    support: Kind = "clean"
    subsample: int = Field(default=1, ge=1)
    least_objects: int = Field(default=2, ge=2)
    most_objects: int = Field(default=15, ge=2)
    support_videos: int = Field(default=5, ge=1)
    query_videos: int = Field(default=4, ge=1)
    clips: int = Field(default=10, ge=1)
    teaching_sampler: ClipSampler = "uniform"
    augment: tuple[dict[str, Any], ...] = ()

    @field_validator("augment")
    @classmethod
    def _known(cls, steps: tuple[dict[str, Any], ...]) -> tuple[dict[str, Any], ...]:
        build_transform(steps)
        return steps


class Learning(Section):
    backbone_rate: float = Field(default=0.1, ge=0)
    query_batch: int = Field(default=8, ge=1)
    gradient_clips: int = Field(default=8, ge=1)
    choose: Choice = "random"
    mask: Literal["none", "support", "query"] = "none"
    detection_weight: float = Field(default=0, ge=0)
    detection_rate: float = Field(default=5, gt=0)
    gate_penalty: float = Field(default=0.001, ge=0)

    @property
    def support_boxes(self) -> bool:
        return self.mask == "support" or self.choose in ("smallest_box", "largest_box")

    @property
    def query_boxes(self) -> bool:
        return self.mask == "query" or self.detection_weight > 0


class Settings(Recipe):
    model: Description
    sampling: Sampling = Sampling()
    learning: Learning = Learning()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.model.pooling != "frame":
            raise ValueError('the clips trainer needs model.pooling = "frame"')
        if self.sampling.least_objects > self.sampling.most_objects:
            raise ValueError("sampling.least_objects is more than sampling.most_objects")
        if self.learning.support_boxes and self.sampling.support != "clutter":
            raise ValueError('only clutter videos have boxes, so this recipe needs sampling.support = "clutter"')
        if self.model.learner != "protonet" and self.model.adapter != "none":
            raise ValueError('FEAT adapts a protonet\'s prototypes, so CNAPs needs model.adapter = "none"')
        if self.model.learner == "protonet" and self.model.adapter == "none" and not self.learning.backbone_rate:
            raise ValueError("with no adapter and learning.backbone_rate = 0 there is nothing to train")
        return self
