"""Cycles: rejecting links that would close one, detecting them, and suggesting links to end."""
