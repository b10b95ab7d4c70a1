"""The sizes past which a request is refused, or an answer is cut."""

# In characters.
TITLE = 500
SUMMARY = 2_000
CONTENT = 1_000_000
QUERY = 10_000
TAG = 100
LINK_CONTEXT = 10_000
SNIPPET = 240
# How much of one memory's content a reply holds.
CONTENT_WINDOW = 50_000
# A tool's text for a client that is sent nothing else. With warnings, it stays under 40,000.
LEAN_TEXT = 38_500
# A briefing's text by default, and how much of a memory it shows.
BRIEFING = 6_000
BRIEFING_RANGE = (1_000, 36_000)
BRIEF_TITLE = 120
BRIEF_SNIPPET = 200

# In items.
TAGS = 100
LIST_ITEMS = 10_000
CONTEXT_LEVELS = 32
PAGE = 1_000
CYCLES = 10_000
OUTLINE = 500

# How far back the recent memories of a briefing go.
BRIEF_DAYS = 7

# In hops.
PATH_DEPTH = 10
RELATED_DEPTH = 5
OUTLINE_DEPTH = 10

CONTEXT_BYTES = 64 * 1024
REQUEST_BYTES = 8 * 1024**2
IMPORT_BYTES = 4 * 1024**3
# How long git may take, in all, as one call anchors or checks memories.
CODE_SEARCH_SECONDS = 2
# How many words a caller may lend to a question.
ALSO = 20
# How long a claim lasts unless the caller says, and at most.
CLAIM_MINUTES = 60
MOST_CLAIM_MINUTES = 525_600
