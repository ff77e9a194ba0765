"""Calibrating a fine-tuned head on the objects that it was not trained on."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tqdm import tqdm

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.process.cores import cores
from whatsit.model.recognizer import Recognizer
from whatsit.model.regions.decide import Decider
from whatsit.training.calibration.figures import figures
from whatsit.training.calibration.fitting import shifted
from whatsit.training.calibration.labelled import LabelledSet
from whatsit.training.calibration.trials import photo_trials
from whatsit.training.data.labelled import Shown
from whatsit.training.fine_tune.takes import Take

MOST_TAUGHT_FRAMES = 6


def held_out_set(users: Sequence[Sequence[Sequence[Take]]], most_objects: int, most_queries: int) -> LabelledSet:
    """From each user's objects' takes. An object is taught from its clean takes, if any, and sought in the rest."""
    things = [(user, takes) for user, own in enumerate(users) for takes in own][:most_objects]
    teach: dict[str, list[Path]] = {}
    queries: dict[Path, Shown] = {}
    unjudged: dict[Path, set[str]] = {}
    for number, (user, takes) in enumerate(things):
        clean = [take for take in takes if not take.clutter]
        teaching = clean if 0 < len(clean) < len(takes) else takes[::2]
        frames = [path for take in teaching for path in take.frames]
        teach[str(number)] = frames[:: -(-len(frames) // MOST_TAUGHT_FRAMES)]
        neighbours = {str(other) for other, (owner, _) in enumerate(things) if owner == user and other != number}
        for take in (take for take in takes if take not in teaching):
            queries |= {path: {str(number): box} for path, box in take.frames.items()}
            unjudged |= dict.fromkeys(() if take.others_labelled else take.frames, neighbours)
    return LabelledSet("Calibration", teach, queries, unjudged).thinned(most_queries)


def calibrate(held_out: LabelledSet, scratch: Path, checkpoint: Checkpoint) -> Checkpoint:
    """A few objects can't say how to weigh each kind of evidence, but they can say how much of it to ask for."""
    tuning = checkpoint.description.regions
    assert tuning
    with ThreadPoolExecutor(cores()) as threads:
        cases = photo_trials(Recognizer(checkpoint, cache_dir=scratch), held_out, threads, ("all", "half"))
    calibrators = shifted(cases, tuning)
    row = figures(cases, Decider(tuning.model_copy(update={"calibrators": calibrators})))
    tqdm.write(
        f"Calibrated on {len(held_out.teach)} held-out objects, with half of them taught at a time. "
        f"It finds {row['found']:.0f}% of the taught ones"
        + (f", and names one in {row['false']:.0f}% of the other pictures." if "false" in row else ".")
    )
    return checkpoint.retuned(calibrators=calibrators.model_dump())
