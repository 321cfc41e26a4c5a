"""MCP, REST, probes, metrics and the console."""
