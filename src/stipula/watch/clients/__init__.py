"""The files in which MCP clients list their servers."""
