"""Mirrors: read-only copies of sources that are edited elsewhere, in Tana, a folder or git."""
