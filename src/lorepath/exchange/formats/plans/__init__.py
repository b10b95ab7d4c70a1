"""Importing task plans from other tools: beads and Task Master."""
