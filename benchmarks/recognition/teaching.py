"""How well teaching judges recordings, and how well corrections without a box mend misses.

python -m benchmarks.recognition.teaching DATA
"""

import argparse
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.recognition import recordings
from whatsit.model.errors import NotLocated
from whatsit.model.example import Correction, Example
from whatsit.model.media.reading import read_photo
from whatsit.model.media.recording import Recording
from whatsit.model.process.cores import cores
from whatsit.model.recognizer import Recognizer
from whatsit.training.calibration.labelled import LabelledSet


def corrected_misses(recognizer: Recognizer, labelled: LabelledSet, pool: ThreadPoolExecutor) -> Counter[str]:
    """Every object is taught. Each one that is in a photo and not present is corrected, alone and without a box."""
    features = labelled.learn(recognizer)
    memory = recognizer.remember(features)

    def outcome(path: Path) -> str | None:
        picture, ((name, truth),) = read_photo(path, recognizer.photo_side), labelled.queries[path].items()
        if any(one.present and one.id == name for one in recognizer.recognize(memory, picture).candidates):
            return None
        try:
            box = recognizer.place_correction(memory, picture, name)
        except NotLocated:
            return "refused"
        ruling = recognizer.learn_correction(Example(Recording.from_frames([picture]), box), names_object=True)
        best = recognizer.recognize(recognizer.remember(features, [Correction(name, ruling)]), picture).best
        if not (best and best.id == name and best.box and truth):
            return "not mended"
        return "mended" if truth.holds_centre_of(best.box) else "placed wrongly"

    return Counter(
        filter(None, pool.map(outcome, [path for path, shown in labelled.queries.items() if len(shown) == 1]))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data, recognizer = parser.parse_args().data, Recognizer()
    with ThreadPoolExecutor(cores()) as pool:
        for kind in (recordings.good, recordings.misses):
            lessons = list(pool.map(lambda one: recognizer.pipeline.inspect(Example(one[1]), True).lesson, kind(data)))
            print(f"{kind.__name__}: {sum(not lesson.used for lesson in lessons)} of {len(lessons)} are set aside")
        print("corrections:", dict(corrected_misses(recognizer, LabelledSet.read(data / "clutter"), pool)))


if __name__ == "__main__":
    main()
