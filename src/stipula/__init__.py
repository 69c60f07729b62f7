"""Schema-first contracts for MCP tools and JSON APIs."""
