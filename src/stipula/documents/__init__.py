"""Reading and writing files: JSON, YAML 1.2 and TOML, from the disk or a git revision."""
