"""Training and evaluation: their speed, their memory and the papers' tables."""
