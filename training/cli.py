"""`whatsit-train`, `whatsit-evaluate` and `whatsit-build-set`. Each reads its arguments before it imports torch."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from whatsit.model.errors import WhatsitError
from whatsit.model.process.cores import cores

_DATA = "a data set in ORBIT's layout, or a folder with one folder of videos or photos for each object"


def train(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "whatsit-train", description="Train a checkpoint. The same command resumes a run that was interrupted."
    )
    parser.add_argument("--data", type=Path, required=True, metavar="ROOT", help=_DATA)
    parser.add_argument("--recipe", default="default", help="fine-tune, default, paper, another shipped one, or a file")
    parser.add_argument("--episodes", type=_positive, metavar="N", help="instead of the recipe's number")
    parser.add_argument("--out", type=Path, required=True, metavar="PATH", help="the checkpoint to write")
    parser.add_argument("--seed", type=int, help="instead of the recipe's")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="change the recipe, as in model.input_size=128"
    )
    parser.add_argument("--restart", action="store_true", help="discard an unfinished run instead of resuming it")
    _add_machine(parser, "threads that load episodes ahead (default: one a core, up to 8)")
    given = parser.parse_args(argv)
    named = {"schedule.episodes": given.episodes, "seed": given.seed}
    overrides = given.set + [f"{key}={value}" for key, value in named.items() if value is not None]
    with _reported(parser):
        from whatsit.training import run

        run.train(
            given.data,
            given.recipe,
            given.out,
            overrides,
            device=given.device,
            workers=given.workers or min(8, cores()),
            check=given.check,
            restart=given.restart,
        )


def evaluate(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("whatsit-evaluate", description="Measure a checkpoint as ORBIT's benchmark does.")
    parser.add_argument("--data", type=Path, required=True, metavar="ROOT", help=_DATA)
    parser.add_argument("--checkpoint", default="default", help="default, baseline, or a file that whatsit-train wrote")
    parser.add_argument(
        "--against", metavar="CHECKPOINT", help="a second checkpoint to compare with, on the same tasks"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for results, predictions and plots")
    parser.add_argument("--split", choices=("train", "validation", "test"), default="test")
    parser.add_argument("--protocol", choices=("2022", "2023"), default="2022", help="2023: as since December 2022")
    parser.add_argument("--tasks", type=_positive, metavar="N", help="for each user (default: 1 in 2022, 50 in 2023)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache-dir", type=Path, metavar="DIR", help="where compiled models are kept")
    teaching = parser.add_argument_group("teaching (default: as the checkpoint's recipe says, or as the service does)")
    teaching.add_argument("--sampler", choices=("uniform", "random", "spaced"), help="how support clips are chosen")
    teaching.add_argument("--support", choices=("clean", "clutter"), help="the videos that teach")
    teaching.add_argument("--subsample", type=_positive, metavar="N", help="keep one frame in N, of every video")
    _add_machine(parser, "videos at a time (default: one a core)")
    given = vars(parser.parse_args(argv))
    data, checkpoint, out = (given.pop(name) for name in ("data", "checkpoint", "out"))
    with _reported(parser):
        from whatsit.training.evaluation import run

        results = run.evaluate(data, checkpoint, out, run.Options(**given))
    for name, interval in results["intervals"].items():
        print(f"{name:22} {results[name]:6.2f} ± {interval:5.2f}  over {results['counts'][name]} videos")
    print(f"{'macs_to_personalise':22} {results['macs_to_personalise']:.3g}")
    if other := results.get("against"):
        print(f"Against {other['checkpoint']}: its figure, and how far that of {checkpoint} lies above it.")
        for name, gain in other["differences"].items():
            print(f"{name:22} {other[name]:6.2f}  {gain['mean']:+7.2f} ± {gain['interval']:5.2f}")
    if results["settings"]["support"] == "clutter":
        print(
            f"Taught from clutter, which ORBIT's rules don't allow. {results['taught_from_clean']} of "
            f"{results['objects']} objects have under two clutter videos, and were taught from their clean ones."
        )
    print(f"Wrote results.json, predictions.json and two plots to {out}.")


def build_set(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "whatsit-build-set",
        description="Make a data set in ORBIT's layout from pictures: hand-held pans, and objects pasted into clutter.",
        argument_default=argparse.SUPPRESS,
    )
    parser.add_argument(
        "sources", nargs="+", type=Path, metavar="SOURCE", help="one folder of pictures for each object"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="ROOT", help="a new folder")
    parser.add_argument("--size", type=_positive, help="a frame's side in pixels (default: 224)")
    parser.add_argument("--frames", type=_positive, help="in a video, on average (default: 100)")
    parser.add_argument("--clean-videos", type=_positive, metavar="N", help="for each object (default: 3)")
    parser.add_argument("--clutter-videos", type=_positive, metavar="N", help="for each object (default: 2)")
    parser.add_argument("--objects-per-user", type=_positive, metavar="N", help="(default: 6)")
    parser.add_argument("--validation-share", type=float, metavar="SHARE", help="of the objects (default: 0.1)")
    parser.add_argument("--test-share", type=float, metavar="SHARE", help="of the objects (default: 0.25)")
    parser.add_argument("--seed", type=int)
    given = vars(parser.parse_args(argv))
    sources, out = given.pop("sources"), given.pop("out")
    with _reported(parser):
        from whatsit.training.generate import build

        counts = Counter(entry.split for entry in build.build_set(sources, out, build.Shape(**given)))
    print(f"Wrote {out}. Objects: " + ", ".join(f"{count} {split}" for split, count in counts.items()) + ".")


def _add_machine(parser: argparse.ArgumentParser, workers: str) -> None:
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")
    parser.add_argument("--workers", type=_positive, metavar="N", help=workers)
    parser.add_argument("--no-check", dest="check", action="store_false", help="don't look for bad frames first")


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


@contextmanager
def _reported(parser: argparse.ArgumentParser) -> Iterator[None]:
    try:
        yield
    except (WhatsitError, OSError) as error:
        sys.exit(f"{parser.prog}: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"{parser.prog}: {error.name} is missing. In the repository, run: pip install '.[train]'")
    except KeyboardInterrupt:
        parser.exit(130, f"{parser.prog}: interrupted.\n")
