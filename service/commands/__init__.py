"""One module for each command. Each has `add_parser`, and imports what is heavy only when it runs."""
