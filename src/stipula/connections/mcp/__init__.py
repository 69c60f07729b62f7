"""Connections to live MCP servers."""
