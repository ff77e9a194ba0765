"""Photograph 3D scans from all around, each view in its own light, as cut-outs for the `scans` recipe.

python -m whatsit.training.scans.render SCANS --out VIEWS

SCANS has a folder for each object, with a `model.obj` whose z axis points up, and a `texture.png`.
"""

import argparse
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import moderngl
import numpy as np
import trimesh
from PIL import Image
from tqdm import tqdm

from whatsit.model.picture import Floats
from whatsit.model.process.cores import cores
from whatsit.model.similarity import unit
from whatsit.training.seeds import Random, random

VIEWS = 24
SIDE = 176
"""A view is drawn at twice this size, and then halved."""
ELEVATION = (5, 70)
DISTANCE = (2.2, 6)
"""In degrees, and in radii of the object."""

VERTEX_SHADER = """
#version 330
uniform mat3 turn;
uniform float away;
uniform vec3 lens;
in vec3 position, normal;
in vec2 place;
out vec3 facing, ray;
out vec2 texel;
void main() {
    ray = turn * position - vec3(0, 0, away);
    facing = turn * normal;
    texel = place;
    gl_Position = vec4((ray.xy + lens.xy * ray.z) * lens.z * vec2(1, -1), away * (-ray.z - away) / 2, -ray.z);
}
"""
FRAGMENT_SHADER = """
#version 330
uniform sampler2D paint;
uniform vec3 lamp, tint, window;
uniform float ambient, gloss, sharpness;
in vec3 facing, ray;
in vec2 texel;
out vec4 colour;
void main() {
    vec3 normal = normalize(facing), mirrored = reflect(normalize(ray), normal), own = texture(paint, texel).rgb;
    vec3 light = ambient * (1 + 0.3 * normal.y) + 1.5 * (1 - ambient) * max(dot(normal, lamp), 0) * tint;
    float shine = pow(max(dot(mirrored, lamp), 0), sharpness) + 0.12 * smoothstep(0.6, 0.8, dot(mirrored, window));
    colour = vec4(sqrt(own * own * light + gloss * shine), 1);
}
"""


@cache
def _program() -> moderngl.Program:
    """Linux needs no screen for it, but only through EGL."""
    backend: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
    context = moderngl.create_context(standalone=True, **backend)
    context.gc_mode = "auto"
    context.enable(moderngl.DEPTH_TEST)
    return context.program(vertex_shader=VERTEX_SHADER, fragment_shader=FRAGMENT_SHADER)


def views_of(scan: Path, draw: Random) -> Iterator[Image.Image]:
    """In their order around the object, each cut down to it."""
    mesh, program = trimesh.load_mesh(scan / "model.obj", process=False, skip_materials=True), _program()
    points = mesh.vertices - mesh.bounds.mean(0)
    points /= np.linalg.norm(points, axis=1).max()
    context, places = program.ctx, mesh.visual.uv  # type: ignore[union-attr]
    corners = context.buffer(np.hstack([points, mesh.vertex_normals, places]).astype("f4"))
    faces = context.buffer(mesh.faces.astype("i4"))
    shape = context.vertex_array(program, [(corners, "3f 3f 2f", "position", "normal", "place")], faces)
    with Image.open(scan / "texture.png") as file:
        paint = context.texture(file.size, 3, file.convert("RGB").transpose(Image.Transpose.FLIP_TOP_BOTTOM).tobytes())
    paint.build_mipmaps()
    paint.use()
    film = context.simple_framebuffer((2 * SIDE, 2 * SIDE))
    film.use()
    gloss, sharpness = draw.choice([0.02, 0.1, 0.3, 0.7]), np.exp(draw.uniform(1.5, 5))
    for number in range(VIEWS):
        turn = _turn(2 * np.pi * (number + draw.random()) / VIEWS, np.radians(draw.uniform(*ELEVATION)))
        away = draw.uniform(*DISTANCE)
        rays = points @ turn.T - (0, 0, away)
        low, high = np.percentile(rays[:, :2] / -rays[:, 2:], (0, 100), axis=0)
        settings = {"turn": turn.T.ravel(), "away": away, "lens": (*(low + high) / 2, 1.98 / (high - low).max())}
        for name, value in (settings | _light(draw) | {"gloss": gloss, "sharpness": sharpness}).items():
            program[name] = np.asarray(value).tolist()
        film.clear()
        shape.render()
        view = Image.frombytes("RGBA", film.size, film.read(components=4)).reduce(2)
        yield view.crop(view.getbbox())


def _turn(azimuth: float, elevation: float) -> Floats:
    """Its rows point to the camera's right, up and back."""
    back = np.array([np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)])
    right = unit(np.cross((0, 0, 1), back))
    return np.array([right, np.cross(back, right), back])


def _light(draw: Random) -> dict[str, Floats | float]:
    return {
        "lamp": unit(draw.normal((0, 0.7, 0.6), 0.6)),
        "window": unit(draw.normal(size=3)),
        "tint": np.exp(draw.normal(0, 0.1) * np.array([1, 0, -1.3])),
        "ambient": draw.uniform(0.3, 0.95),
    }


def render(out: Path, scan: Path) -> None:
    (out / scan.name).mkdir(parents=True, exist_ok=True)
    for number, view in enumerate(views_of(scan, random(0, scan.name))):
        view.save(out / scan.name / f"{number:02}.webp", quality=78, alpha_quality=30, method=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scans", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    scans = sorted(path.parent for path in given.scans.glob("*/model.obj") if path.with_name("texture.png").exists())
    if not scans:
        parser.error(f"{given.scans} has no folder with a model.obj and a texture.png")
    with ProcessPoolExecutor(cores()) as processes:
        list(tqdm(processes.map(partial(render, given.out), scans), "Scans", len(scans)))


if __name__ == "__main__":
    main()
