"""A user's project: its configuration, and the work that spans its contracts."""
