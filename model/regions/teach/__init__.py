"""Teaching: find the object in each view, and keep what the search and the verification will need of it."""
