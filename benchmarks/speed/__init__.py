"""The real server, timed from outside beside its peers."""
