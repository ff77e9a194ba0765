"""What users own, and every operation on it. All of it blocks, and none of it knows about HTTP."""
