"""Coding agents: `setup/` connects them to Lorepath, and `hooks/` answers their events."""
