"""OpenAPI documents as a source."""
