"""Signs in to MCP servers, with the SDK's OAuth client."""
