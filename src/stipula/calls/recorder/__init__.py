"""Stands between a client and a server, writes down each call, and changes none."""
