"""Reads HTTP messages: the inverse of `serialising`, guided by each value's schema.

Generated services carry a copy, so this package imports only what they copy too.
"""
