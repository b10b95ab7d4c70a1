"""A folder of Markdown notes, read as Obsidian reads it."""
