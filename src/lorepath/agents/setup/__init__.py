"""Connecting coding agents to Lorepath, by editing their config files."""
