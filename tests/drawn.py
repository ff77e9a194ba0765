"""Drawn photos and videos, for the tests that need something to teach and find but are not about real pictures."""

from functools import partial

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw

from whatsit.service.commands import demo_pictures as demo
from whatsit.service.commands.demo_pictures import SIDE, Spot, scene

WIDTH, HEIGHT = 640, 480
VIDEOS = {"box": ("linen", 240, 187), "cup": ("felt", 108, 83)}
"""What each lies on, and the frames of the video that teaches it and of a later one."""
TOYS = 10


def box():
    image = Image.new("RGBA", (SIDE, SIDE))
    draw = ImageDraw.Draw(image)
    draw.polygon([(30, 150), (110, 80), (460, 80), (390, 150)], "#3f7fd0")
    draw.polygon([(390, 150), (460, 80), (460, 330), (390, 410)], "#173a70")
    draw.rectangle((30, 150, 390, 410), "#2158a8")
    for x, y, size in np.random.default_rng(0).integers((70, 190, 14), (350, 370, 38), (14, 3)).tolist():
        draw.regular_polygon((x, y, size), 3 + x % 4, y, ("#ffd54f", "#f4f1e6", "#e07b39")[y % 3], "#101820")
    return image


def toy(number):
    """Each number gives another shape in other colours."""
    image, random = Image.new("RGBA", (SIDE, SIDE)), np.random.default_rng(number)
    for size in (190, 130, 90, 70, 50, 40):
        x, y = random.integers(size + 20, SIDE - size - 20, 2).tolist()
        colour = tuple(random.integers(256, size=3).tolist())
        ImageDraw.Draw(image).regular_polygon((x, y, size), int(random.integers(3, 9)), x, colour, "black", 4)
    return image


def draw_all(root):
    """The folder `videos` is laid out as the real one. `things` and `toys` have a folder of photos for each object."""
    random = np.random.default_rng(0)
    for name, thing in (("box", box), ("cup", demo.mug)):
        surface, teaching, later = VIDEOS[name]
        for path, count, spot in (
            (f"teach/{name}/0.mp4", teaching, Spot(thing, 0.5, 0.5, 0.45, 0)),
            (f"later/{name}.mp4", later, Spot(thing, 0.54, 0.5, 0.42, 6)),
        ):
            _film(root / "videos" / path, scene(surface, [spot], random)[0], count)
    things = {"keys": demo.keys, "ball": demo.ball, "atlas": demo.book, "toy": partial(toy, TOYS)}
    for name, thing in things.items():
        for number, picture in enumerate(demo.teaching_pictures(thing, random)[:2]):
            _save(root / "things" / name / f"{number}.jpg", picture)
    for name in range(TOYS):
        for number, picture in enumerate(demo.teaching_pictures(partial(toy, name), random)):
            _save(root / "toys" / f"toy-{name}" / f"{number}.jpg", cv2.resize(picture, (400, 300)))
    _save(root / "desk.jpg", demo.desk([], random)[0])
    with av.open(root / "sound.m4a", "w") as file:
        track, silence = file.add_stream("aac", 8000), np.zeros((1, 8000), np.float32)
        frame = av.AudioFrame.from_ndarray(silence, "fltp", "mono")
        frame.sample_rate = 8000
        file.mux([*track.encode(frame), *track.encode()])
    return root


def _save(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path, quality=90)


def _film(path, picture, count):
    """A hand-held camera sways over the picture."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as file:
        track = file.add_stream("libx264", 30, options={"preset": "veryfast", "g": "30", "threads": "1"})
        track.cctx.width, track.cctx.height = WIDTH, HEIGHT
        for phase in np.arange(count) / 16:
            camera = cv2.getRotationMatrix2D((400, 300), 25 * np.sin(phase), 1.1 + 0.15 * np.sin(0.7 * phase))
            camera[:, 2] += (30 * np.sin(1.3 * phase) - 80, 15 * np.sin(0.9 * phase) - 60)
            frame = cv2.warpAffine(picture, camera, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
            file.mux(track.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        file.mux(track.encode())
