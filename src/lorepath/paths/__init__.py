"""Walking the graph: paths between two memories, neighbourhoods, and cycles."""
