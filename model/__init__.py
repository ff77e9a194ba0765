"""Frames in, answers out: decoding, teaching and recognising, with no HTTP, storage or training loop."""
