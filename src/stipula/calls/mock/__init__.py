"""Stands in for the server of any contract."""
