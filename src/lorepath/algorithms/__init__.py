"""Graph algorithms: traversal, path finding, cycle detection and work planning."""
