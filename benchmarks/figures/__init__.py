"""The commands that make the manual's pictures."""
