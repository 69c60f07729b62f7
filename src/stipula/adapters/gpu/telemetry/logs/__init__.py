"""Reads the formats of saved logs."""
