"""Verification: a quick look at each track by the backbone, and a thorough check of the promising ones."""
