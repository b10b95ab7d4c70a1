"""The tables of each format. A file's format is its `PRAGMA user_version`."""

from collections.abc import Iterator

APPLICATION_ID = int.from_bytes(b"LORE")
# The name of a `meta` row with a random value, which changes whenever a backup is restored.
LINEAGE = "lineage"

_FORMAT_1 = (
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    "INSERT INTO meta (name, value) VALUES ('sequence', '0')",
    # Short columns come first, so that reading them never touches a long text's overflow pages.
    """CREATE TABLE memory (
        key INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        type TEXT NOT NULL,
        importance REAL NOT NULL,
        created INTEGER NOT NULL,
        updated INTEGER NOT NULL,
        deleted INTEGER,
        fingerprint INTEGER NOT NULL,
        project TEXT,
        origin TEXT,
        title TEXT NOT NULL,
        tags TEXT,
        summary TEXT,
        extra TEXT,
        context TEXT,
        content TEXT NOT NULL
    )""",
    """CREATE INDEX memory_order ON memory (importance, created, key, type, project, deleted)
        WHERE deleted IS NULL""",
    "CREATE INDEX memory_fingerprint ON memory (fingerprint)",
    "CREATE INDEX memory_deleted ON memory (key) WHERE deleted IS NOT NULL",
    """CREATE TABLE tag (
        tag TEXT NOT NULL, key INTEGER NOT NULL, PRIMARY KEY (tag, key)
    ) WITHOUT ROWID""",
    "CREATE INDEX tag_key ON tag (key)",
    # FTS5 is used only as a compact inverted index. A row's rowid is the posting itself, so a
    # memory has a row for each of its codes, and a query needs no join to score its matches.
    """CREATE VIRTUAL TABLE posting USING fts5 (
        terms, tokenize = "ascii tokenchars '._-/:@+#'", detail = none, columnsize = 0
    )""",
    """CREATE TABLE link (
        key INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        source INTEGER NOT NULL,
        target INTEGER NOT NULL,
        state INTEGER NOT NULL,
        type TEXT NOT NULL,
        label TEXT NOT NULL,
        strength REAL NOT NULL,
        confidence REAL NOT NULL,
        valid_from INTEGER NOT NULL,
        valid_until INTEGER,
        recorded INTEGER NOT NULL,
        invalidated_by TEXT,
        context TEXT,
        extra TEXT
    )""",
    "CREATE INDEX link_out ON link (source, state, target, type)",
    "CREATE INDEX link_in ON link (target, state, source, type)",
    """CREATE TABLE vector (
        key INTEGER PRIMARY KEY, stamp INTEGER NOT NULL, model TEXT NOT NULL, data BLOB NOT NULL
    )""",
    "CREATE INDEX vector_stamp ON vector (stamp)",
)

_FORMAT_2 = (
    "ALTER TABLE memory ADD COLUMN restored INTEGER",
    # `project` holds the project key. This column is NULL if that key is just the context's path.
    "ALTER TABLE memory ADD COLUMN project_inferred INTEGER",
    "ALTER TABLE memory ADD COLUMN context_path TEXT",
    "ALTER TABLE memory ADD COLUMN status TEXT",
    "ALTER TABLE memory ADD COLUMN files TEXT",
    "ALTER TABLE memory ADD COLUMN revision INTEGER NOT NULL DEFAULT 1",
    "ALTER TABLE memory ADD COLUMN author TEXT",
    # 1 if all the text that a strict search reads is ASCII.
    "ALTER TABLE memory ADD COLUMN is_ascii INTEGER NOT NULL DEFAULT 0",
    "DROP INDEX memory_order",
    """CREATE INDEX memory_order ON memory (
        importance, created, key, type, status, project, project_inferred, context_path, deleted
    ) WHERE deleted IS NULL""",
    """CREATE INDEX memory_type ON memory (type, created, status, project, deleted)
        WHERE deleted IS NULL""",
    """CREATE INDEX memory_project ON memory (project, deleted)
        WHERE project IS NOT NULL AND deleted IS NULL""",
    "CREATE INDEX memory_files ON memory (files) WHERE files IS NOT NULL",
    # A view of `posting` in the order of its terms. It stores nothing.
    "CREATE VIRTUAL TABLE posting_term USING fts5vocab (posting, instance)",
    "ALTER TABLE link ADD COLUMN updated INTEGER",
    "ALTER TABLE link ADD COLUMN earlier TEXT",
    # Partial indexes, so that finding these two rare kinds of link needs no scan of all links.
    "CREATE INDEX link_past ON link (state) WHERE state > 0",
    """CREATE INDEX link_succession ON link (type, state, source, target)
        WHERE type = 'REPLACES' OR type = 'DEPRECATED_BY'""",
    """CREATE TABLE revision (
        memory INTEGER NOT NULL,
        number INTEGER NOT NULL,
        updated INTEGER NOT NULL,
        author TEXT,
        fields TEXT NOT NULL,
        PRIMARY KEY (memory, number)
    )""",
    """CREATE TABLE event (
        key INTEGER PRIMARY KEY,
        at INTEGER NOT NULL,
        author TEXT NOT NULL,
        author_form TEXT NOT NULL,
        action TEXT NOT NULL,
        memory TEXT,
        project TEXT,
        other TEXT,
        detail TEXT
    )""",
    "CREATE INDEX event_order ON event (at)",
)

_FORMAT_3 = (
    "ALTER TABLE memory ADD COLUMN author_form TEXT",
    "ALTER TABLE event ADD COLUMN before TEXT",
    "ALTER TABLE event ADD COLUMN other_project TEXT",
)

_FORMAT_4 = (
    """CREATE TABLE meta_row (
        kind TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, name)
    ) WITHOUT ROWID""",
    "ALTER TABLE memory ADD COLUMN version TEXT",
    # Version ids, separated by spaces.
    "ALTER TABLE memory ADD COLUMN parents TEXT",
    "ALTER TABLE revision ADD COLUMN version TEXT",
    "ALTER TABLE revision ADD COLUMN parents TEXT",
    "ALTER TABLE event ADD COLUMN version TEXT",
    "ALTER TABLE event ADD COLUMN link TEXT",
)

# The statements that migrate the previous format's schema to each format. A new file runs them all,
# in order. Never change those of a released format.
CHANGES: dict[int, tuple[str, ...]] = {1: _FORMAT_1, 2: _FORMAT_2, 3: _FORMAT_3, 4: _FORMAT_4}


def migration(old_format: int, new_format: int) -> Iterator[str]:
    """Yield the statements that take a file from one format to another. An empty file has 0."""
    for format in range(old_format + 1, new_format + 1):
        yield from CHANGES[format]
    yield f"PRAGMA application_id = {APPLICATION_ID}"
    yield f"PRAGMA user_version = {new_format:d}"
