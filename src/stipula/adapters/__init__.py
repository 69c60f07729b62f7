"""Holds the built-in tools, which run on our own generated models."""
