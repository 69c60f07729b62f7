"""State that outlives a process: one SQL store, in SQLite or PostgreSQL."""
