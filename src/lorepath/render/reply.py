"""An answer: its text, and the same facts as JSON."""

from typing import Any, NamedTuple

from lorepath.base.text import sentences


class Reply(NamedTuple):
    text: str
    data: dict[str, Any]

    def noting(self, *hints: str | None) -> "Reply":
        """Put what the text warns of or advises into the JSON too, for a reader of that alone."""
        note = sentences(self.data.get("note"), *hints)
        if note is None:
            return self
        return self._replace(data=self.data | {"note": note})
