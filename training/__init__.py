"""Data sets, episodes, LITE and evaluation."""

import os

# torch gets each large tensor anew from the system, and in small pages that is a third of a step on a CPU.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
