"""Holds what all our servers share: addresses, hosting and the checking of calls."""
