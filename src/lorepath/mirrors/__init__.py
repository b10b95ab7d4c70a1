"""Mirrors: read-only copies of sources that are edited elsewhere, in Tana or a folder of notes."""
