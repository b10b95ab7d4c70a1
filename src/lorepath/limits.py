"""Size limits, beyond which a request is rejected or a reply is truncated."""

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
# A tool reply for clients that get text only, no JSON. With warnings, it stays under 40,000.
LEAN_TEXT = 38_500
OVERVIEW_TEXT = 4_000
# A briefing's default size and allowed range, and the size of each title and snippet in it.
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
OVERVIEW_MEMORIES = 300_000

# How far back the recent memories of a briefing go.
BRIEF_DAYS = 7

# In hops.
PATH_DEPTH = 10
RELATED_DEPTH = 5
OUTLINE_DEPTH = 10

CONTEXT_BYTES = 64 * 1024
REQUEST_BYTES = 8 * 1024**2
IMPORT_BYTES = 4 * 1024**3
# The total time that git may take in one call, to record or check anchors.
CODE_SEARCH_SECONDS = 2
# The most extra search words that a caller may pass in `also`.
ALSO = 20
# The default and maximum duration of a claim on a task.
CLAIM_MINUTES = 60
MOST_CLAIM_MINUTES = 525_600
