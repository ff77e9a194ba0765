"""Made-up medicines in many layouts, each with an untaught twin, at three distances.

python -m benchmarks.recognition.medicines DATA/tabletop/query

A pack is taught from two photos, and is its user's only object. Its twin has another dose, another name, or a further
word by its name. Both are then photographed askew on the given pictures, at 960 x 720.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tests.packs import FONTS, photo
from whatsit.model.example import Example
from whatsit.model.media.reading import read_photo
from whatsit.model.media.recording import Recording
from whatsit.model.picture import Picture
from whatsit.model.process.cores import cores
from whatsit.model.recognizer import Recognizer
from whatsit.training.seeds import Random, random

SPANS = 0.2, 0.32, 0.5
SHAPES = (900, 460), (900, 600), (600, 860)
FACES = "DejaVuSans-Bold", "DejaVuSans", "DejaVuSerif-Bold", "STIXGeneralBol", "DejaVuSans-BoldOblique", "STIXGeneral"
NAMES = "Ramipril", "Bisoprolol", "Lévothyroxine", "Sertralina", "Kreon", "Atorvastatin", "Gliclazide", "Losartán"
DOSES = (
    ("2.5 mg", "5 mg"),
    ("25 µg", "75 µg"),
    ("10 mg", "40 mg"),
    ("0,25", "0,50"),
    ("10000", "25000"),
    ("5/10", "10/5"),
    ("50 mg", "500 mg"),
)
QUALIFIERS = "Forte", "Plus", "retard", "Duo"
SMALL_PRINT = (
    ("28 film-coated tablets", "For oral use", "Store below 25 °C", "Keep out of the reach of children"),
    ("50 Filmtabletten", "Zum Einnehmen", "Nicht über 30 °C lagern", "Packungsbeilage beachten"),
    ("30 comprimés pelliculés", "Voie orale", "Lire la notice avant utilisation", "Contient du lactose"),
    ("60 cápsulas duras", "Vía oral", "Conservar por debajo de 25 °C", "Con receta médica"),
)


@dataclass(frozen=True)
class Medicine:
    design: int
    name: str
    dose: str
    qualifier: str = ""

    def face(self) -> Picture:
        """RGBA. Medicines of one design differ only in their words."""
        draw = random(self.design, "design")
        width, height = SHAPES[draw.integers(len(SHAPES))]
        ink, accent = (tuple(draw.integers(*levels, 3).tolist()) for levels in ((0, 170), (30, 255)))
        image = Image.new("RGBA", (width, height), (245, 244, 240, 255))
        pen, font = ImageDraw.Draw(image), partial(ImageFont.truetype, FONTS / f"{draw.choice(FACES)}.ttf")
        _decorate(pen, width, height, accent, draw)

        size = min(draw.uniform(70, 110), 100 * (width - 330) / font(100).getlength(max(NAMES, key=len)) * 1.2)
        dose, layout = font(size * draw.choice([0.35, 0.45, 0.6, 0.8])), draw.integers(4)
        pen.text((35, 30 + size), self.name, ink, font(size), "ls")
        end, top = 55 + font(size).getlength(self.name), 30 + 1.3 * size
        qualifier = font(size * draw.choice([0.45, 0.7]))
        pen.text((35, top), self.qualifier, ink, qualifier)
        top += 1.3 * qualifier.size * (draw.random() < 0.5 or bool(self.qualifier))
        if layout == 0 and width > height:
            pen.text((end, 30 + size), self.dose, ink, dose, "ls")
        elif layout == 1 and width > height:
            pen.ellipse((width - 220, 25, width - 30, 215), ink)
            pen.multiline_text((width - 125, 120), self.dose.replace(" ", "\n"), "white", font(50), "mm")
        elif layout == 2:
            pen.rounded_rectangle((30, top, 70 + dose.getlength("500 mg"), top + 1.4 * dose.size), 14, ink)
            pen.text((50, top + 0.1 * dose.size), self.dose, "white", dose)
        else:
            pen.text((35, top), self.dose, "black", dose)
        top += 1.7 * dose.size
        for words in SMALL_PRINT[draw.integers(len(SMALL_PRINT))][: draw.integers(1, 5)]:
            small = ImageFont.truetype(FONTS / "DejaVuSans.ttf", size * draw.uniform(0.22, 0.33))
            if (top := top + 1.35 * small.size) < height - 100:
                pen.text((35, top), words, "black", small, "ld")
        pen.text((35, height - 90), "Norvale", ink, font(0.35 * size))
        return np.array(image)


def _decorate(pen: ImageDraw.ImageDraw, width: int, height: int, colour: tuple[int, ...], draw: Random) -> None:
    """With a band, some arcs or a row of pills."""
    band, arcs, pills = draw.random(3) < 0.5
    if band:
        pen.rectangle((0, height - 40, width, height), colour)
    for step in range(4):
        if arcs:
            pen.ellipse((0.7 * width - 14 * step, 0.6 * height - 14 * step, 1.5 * width, 1.6 * height), None, colour, 6)
        if pills:
            pen.circle((width * (0.7 + 0.08 * step), 0.75 * height), 22, "white", colour, 3)


def twins(design: int) -> list[Medicine]:
    """Either may be the one that is taught."""
    draw = random(design, "twins")
    (name, other_name), (dose, other_dose) = draw.choice(NAMES, 2, replace=False), draw.choice(DOSES)
    one = Medicine(design, str(name), str(dose))
    others = [replace(one, dose=str(other_dose))] * 2
    others += [replace(one, name=str(other_name)), replace(one, qualifier=str(draw.choice(QUALIFIERS)))]
    return [one, others[design % len(others)]][:: draw.choice([1, -1])]


def answers(recognizer: Recognizer, grounds: Sequence[Picture], design: int) -> list[tuple[str, float, str]]:
    """The pack that was shown, its span, and what was said."""
    draw, (own, twin) = random(design, "photos"), (one.face() for one in twins(design))

    def shot(face: Picture, span: float, turn: float, ground: Picture | None) -> Picture:
        upright = min(1, 0.75 * face.shape[1] / face.shape[0])
        return photo(face, span=span * upright, turn=turn, seed=int(draw.integers(1 << 30)), ground=ground)[0]

    lessons = [shot(own, draw.uniform(0.55, 0.75), draw.normal(0, 0.15), None) for _ in range(2)]
    learnt = recognizer.learn([Example(Recording.from_frames([picture])) for picture in lessons])
    memory, said = recognizer.remember({"it": learnt.features}), []
    for shown, face in (("The taught one", own), ("Its twin", twin)):
        for span in SPANS:
            turn = draw.normal(0, 0.3) + np.pi * (draw.random() < 0.2)
            picture = shot(face, span, turn, grounds[int(draw.integers(len(grounds)))])
            (best,) = recognizer.recognize(memory, picture).candidates
            said.append((shown, span, "present" if best.present else "possible" if best.possible else "nothing"))
    return said


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("grounds", type=Path, help="a folder of photos")
    parser.add_argument("--designs", type=int, default=48)
    given = parser.parse_args()
    grounds = [read_photo(path, 960) for path in sorted(given.grounds.iterdir())]
    with ThreadPoolExecutor(cores()) as pool:
        by_design = pool.map(partial(answers, Recognizer(), grounds), range(given.designs))
        counts = Counter(answer for own in by_design for answer in own)
    columns = "present", "possible", "nothing"
    print("| Pack | Share of the picture that it spans |", " | ".join(columns), "|\n|---|---|---|---|---|")
    for shown, span in dict.fromkeys(key[:2] for key in counts):
        print(f"| {shown} | {span} |", " | ".join(str(counts[shown, span, said]) for said in columns), "|")


if __name__ == "__main__":
    main()
