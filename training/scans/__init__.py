"""The `scans` recipe: the backbone and the verifier learn from 3D scans what one thing looks like from all sides."""
