"""Connecting coding agents to Lorepath, by editing their own settings files."""
