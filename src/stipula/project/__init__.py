"""Reads a user's project, and does the work that spans its contracts, such as `check`."""
