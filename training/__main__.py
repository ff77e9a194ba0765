"""`python -m whatsit.training` is `whatsit-train`, in the form that `torchrun -m whatsit.training` starts."""

from whatsit.training.cli import train

train()
