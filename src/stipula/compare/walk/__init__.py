"""Walks two schemas side by side, through their spelling, and lists the edits between them."""
