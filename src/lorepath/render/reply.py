"""An answer: its text, and the same facts as JSON."""

from typing import Any, NamedTuple

from lorepath.base.text import sentences


class Reply(NamedTuple):
    text: str
    data: dict[str, Any]

    def noting(self, *hints: str | None) -> "Reply":
        """Add the text's warnings and advice to the JSON's `note`, for JSON-only clients."""
        note = sentences(self.data.get("note"), *hints)
        if note is None:
            return self
        return self._replace(data=self.data | {"note": note})
