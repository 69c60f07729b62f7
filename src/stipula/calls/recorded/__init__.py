"""Reads recorded calls, and works out which of them a change hits."""
