"""Keeping the store in step with a source that is edited elsewhere: Tana, or a folder of notes."""
