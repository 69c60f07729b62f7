"""How a store fails. No message holds a password."""

from stipula.errors import StipulaError


class StoreError(StipulaError):
    """The database cannot be reached, read or written."""


class StoreBusyError(StoreError):
    """Another process kept the database locked for too long. Nothing was written."""
