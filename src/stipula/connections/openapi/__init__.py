"""Live HTTP APIs that describe themselves in OpenAPI."""
