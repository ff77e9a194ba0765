"""Recognising by regions: search the frame, look again at the best places, check the print, weigh the evidence."""
