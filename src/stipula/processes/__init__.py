"""Runs child processes so that nothing that they start outlives them, or us."""
