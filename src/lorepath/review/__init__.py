"""What lets a store be reviewed: the earlier revisions of a memory, and the feed of changes."""
