"""`prepare.py CHECKPOINTS CACHE` converts the built-in checkpoints and those in a folder, and runs each once."""

import sys
from pathlib import Path

import numpy as np

from whatsit import Recognizer
from whatsit.model.example import Example
from whatsit.model.media.recording import Recording

if __name__ == "__main__":
    picture = np.random.default_rng(0).integers(0, 256, (360, 640, 3), np.uint8)
    trained = [path for path in Path(sys.argv[1]).iterdir() if not path.name.startswith(".")]
    for checkpoint in ["default", "baseline", *map(str, trained)]:
        recognizer = Recognizer(checkpoint, cache_dir=Path(sys.argv[2]), device="cpu")
        learnt = recognizer.learn([Example(Recording.from_frames([picture]), used=True)])
        if not recognizer.recognize(recognizer.remember({"noise": learnt.features}), picture).candidates:
            sys.exit(f"{checkpoint} gives no answer.")
        recognizer.read(picture)
