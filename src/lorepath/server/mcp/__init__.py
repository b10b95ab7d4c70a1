"""The MCP server: tools that read their arguments, call the graph, and reply."""
