"""Data in and out: import, export, mirrors of outside sources, and sync through git."""
