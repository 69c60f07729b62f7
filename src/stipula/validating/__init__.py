"""Checks that data keeps a contract."""
