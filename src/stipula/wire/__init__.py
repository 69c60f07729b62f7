"""Requests and responses of an operation: from JSON values to HTTP, and back."""
