"""Reads what Linux shows of the processes on a GPU. No code, weights or data are read."""
