"""Signing in to MCP servers, by the OAuth client of the SDK."""
