"""Coding agent support: `setup/` edits their config files, and `hooks/` handles their events."""
