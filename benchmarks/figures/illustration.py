"""Draws the picture in docs/recognition.md.

python -m benchmarks.figures.illustration DATA docs/images/recognition.jpg
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from whatsit.model.example import Example
from whatsit.model.media import jpeg
from whatsit.model.media.reading import read_photo, read_recording
from whatsit.model.recognizer import Recognizer
from whatsit.model.regions.crops import crop, framing
from whatsit.model.regions.pipeline import RegionPipeline
from whatsit.model.regions.prototypes import RegionPrototypes
from whatsit.model.regions.search import Heat
from whatsit.model.regions.teach.saliency import View
from whatsit.model.regions.teach.segment import segment


def main(data: Path, out: Path) -> None:
    recognizer, recording = Recognizer(), read_recording(data / "videos/teach/box/0.mp4")
    regions, memory = recognizer.pipeline, recognizer.remember({"box": recognizer.learn([Example(recording)]).features})
    assert isinstance(regions, RegionPipeline) and isinstance(memory.prototypes, RegionPrototypes)
    views = [jpeg.decode(view) for view in recording.views]
    mask = segment([View(0, view, None) for view in views], regions.networks, regions.tuning)[0][0]
    scene = read_photo(data / "videos/query/002.jpg", recognizer.photo_side)
    heat = Heat.of(regions.maps(scene)[0], memory.prototypes.search, regions.tuning.search)
    best = recognizer.recognize(memory, scene).best
    assert best and best.box

    figure = Figure((11, 2.7), layout="constrained")
    panels = {
        "Teach: find the object": np.where(mask[..., None] > 127, views[0], views[0] // 4),
        "Search every cell": heat.maps[0].clip(0.1),
        "Verify the crop": crop(scene, framing(best.box, scene), regions.tuning.exposure),
        f"Decide: there, {best.confidence:.2f}": scene,
    }
    for axes, (title, picture) in zip(figure.subplots(1, 4), panels.items(), strict=True):
        axes.imshow(picture, cmap="inferno")
        axes.set_title(title)
        axes.axis("off")
    box, (height, width) = best.box, scene.shape[:2]
    corner, size = (box.x * width, box.y * height), (box.width * width, box.height * height)
    axes.add_patch(Rectangle(corner, *size, fill=False, color="lime", linewidth=2))
    figure.savefig(out, dpi=110)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
