"""Looking after a store: opening it, taking over from MemoryGraph, checking and copying it."""
