"""The long-running front ends: the MCP server, the web page, and their shared HTTP server."""
