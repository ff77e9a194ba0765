"""Real server and Redis processes, as fixtures."""
