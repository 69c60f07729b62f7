"""Writes JSON values as HTTP carries them.

Generated clients hold a copy, so this package imports only the standard library.
"""
