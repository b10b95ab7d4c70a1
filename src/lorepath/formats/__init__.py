"""Files in and out: Tana, MemoryGraph, the reference memory server, our own export, and Markdown."""
