"""Walking links: breadth-first search on a store, and algorithms on a graph in memory."""
