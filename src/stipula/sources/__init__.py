"""From files, folders and releases to contracts."""
