"""The service under kills, under long overload, and route by route."""
