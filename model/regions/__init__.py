"""Recognising by regions. `pipeline.py` joins the four stages: search, track, verify and decide."""
