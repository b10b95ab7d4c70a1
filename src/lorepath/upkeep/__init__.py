"""Looking after a store: opening it, taking over from MemoryGraph, checking, copying and moving it."""
