"""Where users are kept: SQLite or Redis, behind one interface."""
