"""What a memory points at in its project's code, and whether that is still there."""
