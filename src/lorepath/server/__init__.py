"""The long-running front ends: the MCP server, the page, and HTTP under both."""
