"""Work planning: dependencies, the work order, task claims and the briefing."""
