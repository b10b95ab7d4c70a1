"""Helpers that know nothing of memories: text, times, files, argument checks and cancellation."""
