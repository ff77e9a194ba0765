"""Where something is in a frame."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Box:
    """In fractions of the upright frame, from its top left."""

    x: float
    y: float
    width: float
    height: float

    def iou(self, other: "Box") -> float:
        across = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        down = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        shared = max(0.0, across) * max(0.0, down)
        return shared / (self.width * self.height + other.width * other.height - shared) if shared else 0.0
