"""Where something is in a frame."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Box:
    """In fractions of the upright frame, from its top left."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def between(cls, left: float, top: float, right: float, bottom: float) -> Box:
        """Cut to the frame, and never empty."""
        x, y = (min(max(float(edge), 0.0), 0.999) for edge in (left, top))
        return cls(x, y, max(min(float(right), 1.0) - x, 0.001), max(min(float(bottom), 1.0) - y, 0.001))

    @property
    def side(self) -> float:
        return max(self.width, self.height)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def area(self) -> float:
        return self.width * self.height

    def moved(self, across: float, down: float) -> Box:
        return Box.between(self.x + across, self.y + down, self.x + self.width + across, self.y + self.height + down)

    def grown(self, share: float) -> Box:
        """By `share` of its size on each side."""
        across, down = share * self.width, share * self.height
        return Box.between(self.x - across, self.y - down, self.x + self.width + across, self.y + self.height + down)

    def at_least(self, width: float, height: float) -> Box:
        """Grown about its centre where it is smaller."""
        (x, y), across, down = self.centre, max(self.width, width) / 2, max(self.height, height) / 2
        return Box.between(x - across, y - down, x + across, y + down)

    def within(self, window: Box) -> Box:
        """From fractions of `window` to fractions of the frame."""
        x, y = window.x + self.x * window.width, window.y + self.y * window.height
        return Box.between(x, y, x + self.width * window.width, y + self.height * window.height)

    def slices(self, shape: tuple[int, ...]) -> tuple[slice, slice]:
        """The part of an array of this shape that it covers: at least one cell."""
        rows, columns = shape[:2]
        top, left = min(round(self.y * rows), rows - 1), min(round(self.x * columns), columns - 1)
        bottom, right = round((self.y + self.height) * rows), round((self.x + self.width) * columns)
        return slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1))

    def centre_cell(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """In an array of this shape."""
        x, y = self.centre
        return min(int(y * shape[0]), shape[0] - 1), min(int(x * shape[1]), shape[1] - 1)

    def holds_centre_of(self, other: Box) -> bool:
        across, down = other.centre
        return 0 <= across - self.x <= self.width and 0 <= down - self.y <= self.height

    def on_one_thing(self, other: Box, least_ratio: float) -> bool:
        """Keys that lie on a book are inside its box, but their area is under `least_ratio` of its area."""
        smaller, larger = sorted((self.area, other.area))
        return self.holds_centre_of(other) and other.holds_centre_of(self) and smaller > least_ratio * larger

    def shared_area(self, other: Box) -> float:
        across = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        down = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        return max(0.0, across) * max(0.0, down)

    def mostly_overlaps(self, other: Box) -> bool:
        """Whether most of the smaller lies in the larger."""
        return 2 * self.shared_area(other) > min(self.area, other.area)

    def iou(self, other: Box) -> float:
        shared = self.shared_area(other)
        return shared / (self.area + other.area - shared) if shared else 0.0


WHOLE = Box(0, 0, 1, 1)
