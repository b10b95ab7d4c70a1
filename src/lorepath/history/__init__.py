"""Version history: the earlier revisions of each memory, and the feed of changes."""
