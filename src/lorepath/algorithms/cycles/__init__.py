"""Cycles: rejecting links that would close one, describing them, and suggesting links to end."""
