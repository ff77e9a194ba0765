"""`python -m training` is `whatsit-train`, in the form that `torchrun -m training` starts."""

from training.cli import train

train()
