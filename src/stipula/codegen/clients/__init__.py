"""Typed clients of a contract, generated beside its models."""
