"""The version of this package, and of the format that it writes."""

__version__ = "2.0.0"

# One number for the stores of every back end and for the JSONL export. docs/contributing.md says
# how to add the next.
FORMAT = 4
# A source that another release has read is read again, since this one may make more of it.
READER = f"{__version__} {FORMAT}"
