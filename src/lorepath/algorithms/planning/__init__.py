"""What to work on: the work order, and the briefing."""
