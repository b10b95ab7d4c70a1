"""The shape of a graph: its themes, hubs, bridges, orphans, and the links that it lacks."""
