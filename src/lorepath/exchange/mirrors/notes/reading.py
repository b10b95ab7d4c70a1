"""Reading those of a vault's files that have changed, which needs no write to the store."""

from collections.abc import Iterable

from lorepath.exchange.mirrors.notes import dialects, notes
from lorepath.exchange.mirrors.notes.known import Known
from lorepath.exchange.mirrors.notes.listing import Listing
from lorepath.exchange.mirrors.notes.notes import Note
from lorepath.model import Progress

_NOTES_PER_REPORT = 100


class Files:
    """The notes that have been read so far, and what was wrong with any file, by path."""

    def __init__(self, listing: Listing) -> None:
        self.listing = listing
        self.dialect = dialects.of(listing)
        self.notes: dict[str, Note] = {}
        self.troubles = {path: f"can't be read ({why})" for path, why in listing.unreadable.items()}

    def read_changed(self, known: Iterable[Known], progress: Progress) -> None:
        """Read each file that is not as one of these stored notes has it."""
        changed = self.changed(known)
        for done, path in enumerate(changed):
            if done % _NOTES_PER_REPORT == 0:
                progress("Reading notes", done, len(changed))
            self.read(path)

    def changed(self, known: Iterable[Known]) -> list[str]:
        """The paths of the unread files that are not as one of these stored notes has them."""
        stamps = {one.file.path: one.file.stamp for one in known if one.file and one.is_live}
        return [
            path
            for path, file in sorted(self.listing.notes.items())
            if stamps.get(path) != file.stamp and path not in self.notes
        ]

    def read(self, path: str) -> None:
        try:
            note = self.notes[path] = self._note(path)
        except UnicodeDecodeError:
            self.troubles[path] = "is not UTF-8 text, and was left out. Save it as UTF-8"
        except OSError as error:
            self.troubles[path] = f"can't be read ({error.strerror})"
        else:
            if note.trouble:
                self.troubles[path] = f"has broken front matter ({note.trouble}), read as text"

    def _note(self, path: str) -> Note:
        return notes.read(path, self.listing.notes[path], self.dialect)
