"""Trains the head of `default` on a frozen backbone, from objects made out of any pictures."""
