"""How a stream fares on small things, with the finer search of its corners and without.

python -m benchmarks.recognition.distant DATA/clutter

The user has taught every second object. Four photos are laid in a square, and only one shows a taught object, which so
spans half as much as it did. A simulated hand holds the camera on them.
"""

import argparse
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from whatsit.model.box import Box
from whatsit.model.checkpoint import Checkpoint
from whatsit.model.media.reading import read_photo
from whatsit.model.picture import Picture, resize
from whatsit.model.process.cores import cores
from whatsit.model.recognizer import Memory, Recognizer
from whatsit.training.calibration.labelled import LabelledSet

WIDTH, HEIGHT = 640, 480
FRAMES = 30
SHAKE = 0.01
"""Of the picture's width."""


@dataclass(frozen=True)
class Room:
    picture: Picture
    name: str
    box: Box


def rooms(labelled: LabelledSet, taught: Sequence[str], count: int) -> Iterator[Room]:
    draw = np.random.default_rng(0)
    showing, empty = labelled.showing(taught), labelled.without(taught)
    for number, index in enumerate(draw.permutation(len(showing))[:count]):
        (path, name, box), (row, column) = showing[index], divmod(number % 4, 2)
        paths = [empty[one] for one in draw.integers(len(empty), size=4)]
        paths[number % 4] = path
        tiles = [resize(read_photo(one, WIDTH), WIDTH, HEIGHT) for one in paths]
        picture = np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])
        yield Room(picture, name, box.within(Box(column / 2, row / 2, 0.5, 0.5)))


def outcome(recognizer: Recognizer, memory: Memory, room: Room) -> tuple[bool, bool, bool]:
    """In the last frame: whether the object is found, whether it is led to, and whether another is present."""
    watcher, size = recognizer.watch(), room.picture.shape[1::-1]
    for left in reversed(range(FRAMES)):
        shift = np.column_stack([np.eye(2), SHAKE * size[0] * np.sin([left / 4, left / 6])])
        frame = np.asarray(cv2.warpAffine(room.picture, shift, size, borderMode=cv2.BORDER_REFLECT), np.uint8)
        candidates = watcher.see(memory, frame).candidates
    own = [one for one in candidates if one.id == room.name and one.box and room.box.holds_centre_of(one.box)]
    wrong = any(one.present and one not in own for one in candidates)
    return any(one.present for one in own), any(one.present or one.possible for one in own), wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--rooms", type=int, default=40)
    given = parser.parse_args()
    labelled, shipped = LabelledSet.read(given.set), Checkpoint.load("default")
    taught = list(labelled.teach)[::2]
    made, features = list(rooms(labelled, taught, given.rooms)), labelled.learn(Recognizer(shipped))
    print(f"The median object spans {np.median([room.box.width for room in made]):.0%} of the picture's width.\n")
    print("| Finer search | found | led | wrong |\n|---|---|---|---|")
    for switch, checkpoint in (("On", shipped), ("Off", shipped.retuned(stream={"window": 1}))):
        recognizer = Recognizer(checkpoint)
        memory = recognizer.remember({name: features[name] for name in taught})
        with ThreadPoolExecutor(cores()) as pool:
            shares = 100 * np.mean(list(pool.map(partial(outcome, recognizer, memory), made)), 0)
        print(f"| {switch} |", " | ".join(f"{share:.1f}" for share in shares), "|", flush=True)


if __name__ == "__main__":
    main()
