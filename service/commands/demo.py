"""`whatsit demo`: teach three drawn things and find them on a drawn desk. It needs no server, files or camera."""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whatsit.model.box import Box
from whatsit.service.commands.options import read_settings
from whatsit.service.commands.sightings import in_words

if TYPE_CHECKING:
    from whatsit.model.picture import Picture

_DESKS = {"A desk with my keys and my mug": ["my keys", "my mug"], "The same desk without them": []}
_PAPER = (245, 243, 238)
_MARGIN = 16


@dataclass(frozen=True)
class _Sighting:
    name: str
    confidence: float
    box: Box | None
    hint: str | None
    text: tuple[str, ...]


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser("demo", help="see it work, with no server, files or camera", description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path("whatsit-demo.jpg"), help="the picture to write (default: %(default)s)"
    )
    parser.add_argument("--checkpoint", default="default", help="default, baseline or a path")
    parser.add_argument("--no-open", action="store_true", help="don't open the picture afterwards")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    import webbrowser

    import numpy as np

    from whatsit.model.example import Example
    from whatsit.model.media.recording import Recording
    from whatsit.model.recognizer import Recognizer
    from whatsit.service.commands.demo_pictures import BELONGINGS, desk, teaching_pictures
    from whatsit.service.commands.drawing import annotate, save_picture

    print("Loading the model. The first time, this downloads and compiles it.", file=sys.stderr)
    settings = read_settings(args)
    recognizer = Recognizer(args.checkpoint, cache_dir=settings.cache_dir, device=settings.device)
    random = np.random.default_rng(0)

    lessons, features = {}, {}
    for name, thing in BELONGINGS.items():
        lessons[name] = teaching_pictures(thing, random)
        features[name] = recognizer.learn([Example(Recording.from_frames([one])) for one in lessons[name]]).features
        print(f"Taught {name} from {len(lessons[name])} pictures.", flush=True)
    memory = recognizer.remember(features)

    results = {}
    for title, names in _DESKS.items():
        picture, _ = desk([BELONGINGS[name] for name in names], random)
        candidates = recognizer.recognize(memory, picture).candidates
        seen = [
            _Sighting(one.id, one.confidence, one.box, one.hint, one.text)
            for one in candidates
            if one.present or one.possible
        ]
        print(f"{title}: {in_words(seen)}")
        results[title if seen else f"{title}: nothing found"] = annotate(picture, seen)

    save_picture(_sheet(lessons, results), args.out)
    print(f"The result is in {args.out}. To teach your own things, run `whatsit serve` and open its link.")
    if sys.stdout.isatty() and not args.no_open:
        webbrowser.open(args.out.resolve().as_uri())
    return 0


def _sheet(lessons: dict[str, list[Picture]], results: dict[str, Picture]) -> Picture:
    """What was taught in a strip along the top, and the searched pictures below it."""
    import numpy as np
    from PIL import Image

    from whatsit.service.commands.drawing import label

    height, width = next(iter(results.values())).shape[:2]
    inner = len(results) * (width + _MARGIN)
    group = inner // len(lessons)
    small = (group - _MARGIN) // max(map(len, lessons.values()))
    below = 72 + small * height // width
    sheet = Image.new("RGB", (inner + _MARGIN, below + 44 + height + _MARGIN), _PAPER)
    for column, (name, pictures) in enumerate(lessons.items()):
        left = _MARGIN + column * group
        sheet.paste(label(f"Taught: {name}", 24, _PAPER), (left - 9, 12))
        for number, picture in enumerate(pictures):
            sheet.paste(
                Image.fromarray(picture).resize((small - 3, small * height // width)), (left + number * small, 54)
            )
    for column, (title, picture) in enumerate(results.items()):
        left = _MARGIN + column * (width + _MARGIN)
        sheet.paste(label(title, 24, _PAPER), (left - 9, below))
        sheet.paste(Image.fromarray(picture), (left, below + 44))
    return np.asarray(sheet)
