"""Connects to live MCP servers."""
