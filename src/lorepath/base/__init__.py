"""Domain-independent helpers: text, times, files, argument validation and cancellation."""
