"""Finds the problems that real clients will have with a contract."""
