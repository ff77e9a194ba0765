"""Every random draw is named, so that it depends on no draw before it.

That is what makes a resumed run, and a run on any number of processes, repeat a plain one.
"""

import hashlib

import numpy as np

Random = np.random.Generator


def derive(seed: int, *names: int | str) -> int:
    digest = hashlib.blake2b(repr((seed, *names)).encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


def random(seed: int, *names: int | str) -> Random:
    return np.random.default_rng(derive(seed, *names))
