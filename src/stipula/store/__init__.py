"""Keeps the state that outlives a process, in SQLite or PostgreSQL."""
