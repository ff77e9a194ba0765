"""`prepare.py CHECKPOINTS CACHE` downloads and converts the built-in checkpoints, and those in a folder."""

import sys
from pathlib import Path

from model.recognizer import Recognizer

if __name__ == "__main__":
    trained = [path for path in Path(sys.argv[1]).iterdir() if not path.name.startswith(".")]
    for checkpoint in ["default", "baseline", *map(str, trained)]:
        Recognizer(checkpoint, cache_dir=Path(sys.argv[2]), device="cpu").warm()
