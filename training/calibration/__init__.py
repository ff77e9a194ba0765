"""Fitting the decision of recognition by regions to labelled photos and streams, and scoring it."""
