"""Recall by meaning, with the `semantic` extra."""
