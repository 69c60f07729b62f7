"""Readings of GPUs: live, imitated, or from a saved log."""
