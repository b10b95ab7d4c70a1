"""Projects: which one a folder or a name means, and which memories are of it."""
