"""Data sets, episodes, LITE and evaluation."""
