"""The version of this package, and of the format that it writes."""

__version__ = "2.0.0"

# The format version, shared by every back end and the JSONL export. docs/contributing.md explains
# how to add a version.
FORMAT = 4
# Part of a mirror's cache keys, so that a new release parses its source files again. Raise
# the last number when a reader changes between releases.
READER = f"{__version__} {FORMAT} 2"
