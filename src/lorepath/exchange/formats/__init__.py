"""Readers and writers for each file format. `exchange/registry.py` lists them."""
