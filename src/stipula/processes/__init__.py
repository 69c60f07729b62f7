"""Supervised children: nothing that they start outlives them, or us."""
