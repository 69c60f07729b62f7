"""A stand-in for the server of any contract."""
