"""Mirroring a folder of Markdown notes (a *vault*), parsed in its own tool's dialect."""
