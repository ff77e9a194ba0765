"""The pictures of each object, from plain folders and labelled sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from whatsit.model.box import Box
from whatsit.model.picture import Picture
from whatsit.training.data.folders import object_files, pictures
from whatsit.training.data.labelled import is_labelled, single_queries
from whatsit.training.errors import DataError


@dataclass(frozen=True)
class Source:
    path: Path
    box: Box | None = None

    def read(self, side: int) -> Picture:
        """A photo, or a video's first frame, cut down to the box if there is one."""
        box = self.box
        picture = next(iter(pictures(self.path, round(side / max(box.width, box.height, 0.1)) if box else side)))
        if not box:
            return picture
        height, width = picture.shape[:2]
        left, top = (min(max(0, int(start * whole)), whole - 1) for start, whole in ((box.x, width), (box.y, height)))
        return picture[top : top + max(1, round(box.height * height)), left : left + max(1, round(box.width * width))]


def find_sources(roots: Sequence[Path]) -> dict[str, list[Source]]:
    """Folders of the same name under different roots are one object, so that it can't come to lie in two splits."""
    sources: dict[str, list[Source]] = {}
    for root in roots:
        if not root.is_dir():
            raise DataError("wrong_layout", f"{root} is not a folder.")
        labelled = is_labelled(root)
        for name, files in object_files(root / "teach" if labelled else root).items():
            sources.setdefault(name, []).extend(map(Source, files))
        for path, name, box in single_queries(root) if labelled else ():
            sources[name].append(Source(path, box))
    sources = {name: list({one.path.read_bytes(): one for one in group}.values()) for name, group in sources.items()}
    for name, group in sources.items():
        if len(group) < 2:
            raise DataError(
                "too_little_data",
                f"{name} has only one picture ({group[0].path}). Its clean and clutter videos need different ones.",
            )
    return sources
