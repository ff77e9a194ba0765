"""Print the project's dependencies: `all`, or `serving` for those that a CPU needs once the model is converted."""

import re
import sys
import tomllib
from pathlib import Path

NOT_FOR_SERVING = {"torch", "torchvision", "timm", "tensorboard"}

if __name__ == "__main__":
    left_out = {"all": set(), "serving": NOT_FOR_SERVING}[sys.argv[1]]
    for requirement in tomllib.loads(Path("pyproject.toml").read_text())["project"]["dependencies"]:
        if re.split(r"[^\w.-]", requirement)[0] not in left_out:
            print(requirement)
