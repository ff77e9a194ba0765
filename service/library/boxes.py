"""A box that a user gives."""

from typing import Self

from pydantic import BaseModel, Field, model_validator

from whatsit.model.box import Box

SLACK = 0.01
"""Rounding by a client may put an edge this far outside the frame."""


class GivenBox(BaseModel):
    x: float = Field(ge=0, lt=1)
    y: float = Field(ge=0, lt=1)
    width: float = Field(gt=0, le=1)
    height: float = Field(gt=0, le=1)

    @model_validator(mode="after")
    def _inside(self) -> Self:
        if max(self.x + self.width, self.y + self.height) > 1 + SLACK:
            raise ValueError("the box leaves the frame")
        return self

    def box(self) -> Box:
        return Box(self.x, self.y, min(self.width, 1 - self.x), min(self.height, 1 - self.y))
