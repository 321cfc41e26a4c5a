"""OAuth 2.1 for hosted MCP clients, on the MCP library's handlers."""
