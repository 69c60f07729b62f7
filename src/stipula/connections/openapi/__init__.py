"""Takes snapshots of live HTTP APIs that describe themselves in OpenAPI."""
