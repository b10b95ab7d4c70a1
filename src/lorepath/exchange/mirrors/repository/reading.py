"""Reading a repository's documents from git's objects, as notes and as decision records."""

import posixpath
import re
from collections.abc import Iterable, Mapping

from lorepath import limits
from lorepath.base import times
from lorepath.base.text import storable
from lorepath.domain.hashes import stable_id
from lorepath.exchange.mirrors.notes import markup, notes
from lorepath.exchange.mirrors.notes.dialects import Dialect
from lorepath.exchange.mirrors.notes.known import Known
from lorepath.exchange.mirrors.notes.listing import EXTENSION, File, Listing
from lorepath.exchange.mirrors.notes.scanning import Files
from lorepath.exchange.mirrors.notes.tool_settings import ToolSettings
from lorepath.exchange.mirrors.repository import other_markup, records
from lorepath.model import Progress
from lorepath.repository import documents
from lorepath.repository.git import Repository
from lorepath.version import READER

_BADGES = re.compile(r"\[?!\[.*|<img.*|<!--.*")


class _Documentation(Dialect):
    """Repository Markdown: the first heading is the title, and dead links get no placeholder."""

    has_placeholders = False

    def names(self, path: str, stated: Mapping[str, str], body: str) -> list[str | None]:
        names = [stated.get("title"), posixpath.splitext(posixpath.basename(path))[0]]
        for level, heading, _ in markup.sections(body)[1:2]:
            # Badges often follow a README's title.
            title = markup.without_links(_BADGES.sub("", heading)).strip()
            if not (documents.may_be_record(path) and records.SECTION.fullmatch(title)):
                names.insert(0 if level == 1 else 1, title)
        return names


class CommittedFiles(Files):
    """The documents of one commit. A file's `location` is its blob's hash."""

    def __init__(
        self, checkout: Repository, tip: documents.Tip, listed: documents.Listed, origin: str
    ) -> None:
        files = {
            # Include the path, since two files with the same stamp would be taken for a move.
            path: File(blob, stable_id(path, blob, READER), 0, _microseconds(tip.time))
            for path, blob in listed.blobs.items()
        }
        super().__init__(Listing(origin, ToolSettings(), files, left_out=listed.left_out))
        self.dialect = _Documentation(self.listing)
        self.records: dict[str, records.Record] = {}
        # Whether git failed to give a file's content, which a later attempt may get.
        self.lacks_blobs = False
        self._checkout = checkout
        self._tip = tip
        self._contents: dict[str, bytes] = {}
        self._times: dict[str, list[int]] = {}

    def read_changed(self, known: Iterable[Known], progress: Progress) -> None:
        """Read the changed files and all decision records, since one can supersede another."""
        known = list(known)
        if changed := self.changed(known):
            self._times |= documents.commit_times(self._checkout, self._tip, changed)
        others = [one for one in known if one.file and not documents.may_be_record(one.file.path)]
        self._fetch(self.changed(others))
        super().read_changed(others, progress)

    def _fetch(self, paths: list[str]) -> None:
        if hashes := {self.listing.notes[path].location for path in paths} - self._contents.keys():
            self._contents |= documents.contents(self._checkout, hashes)

    def _note(self, path: str) -> notes.Note:
        self._fetch([path])
        file = self.listing.notes[path]
        data = self._contents.get(file.location)
        self.lacks_blobs |= data is None
        if data is None or len(data) > limits.CONTENT:
            raise OSError(0, "it is too long" if data else "its blob is not in this clone")
        text = storable(data.decode("utf-8-sig")).replace("\r\n", "\n").replace("\r", "\n")
        changes = [_microseconds(time) for time in self._times.get(path, [self._tip.time])]
        file = file._replace(modified=max(changes))
        is_markdown = path.lower().endswith(EXTENSION)
        markdown = text if is_markdown else other_markup.as_markdown(path, text)
        note = notes.parse(path, file, markdown, self.dialect, is_settled=True)
        if not is_markdown:
            note.body, note.digest, note.tags = text, notes.digest_of(text), ()
            note.mentions = [(label, one) for label, one in note.mentions if one.is_markdown]
        if documents.may_be_record(path) and (record := records.read(path, markdown, self.dialect)):
            self.records[path] = record
            note.written = record.day or note.written
        note.first_seen = min(changes)
        return note


def _microseconds(seconds: int) -> int:
    return times.in_range(seconds * times.SECOND)
