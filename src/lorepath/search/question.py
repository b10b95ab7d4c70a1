"""Extracting a question's content words by removing stop words."""

from lorepath.search.indexing import analyzer
from lorepath.search.indexing.analyzer import Phrase

# English stop words. Other languages have no list: their common words get little weight anyway,
# through a low inverse document frequency.
STOP_WORDS = frozenset(
    """a about after again all also am an and any anything are arent as at be been before being
    both but by can cant could couldnt did didnt do does doesnt doing dont during each ever for
    from had has have having he her here hers him his how i if in into is isnt it its just many me
    might much must my no nor not of off on onto or our ours out over please shall she should so
    some something such than that the their theirs them then there these they this those through
    to too up us very was wasnt we were werent what when where whether which while who whom whose
    why will with wont would you your yours""".split()  # noqa: SIM905
)
_GENERIC_EVENT_WORDS = frozenset(
    """change changed changes decide decided done earlier everything get go going got happen
    happened happening learn learned learnt memories new notes remember saved show stored tell
    things went work worked working""".split()  # noqa: SIM905
)


def content_words(question: str) -> Phrase:
    """Parse a question and drop its stop words, unless it has no other words."""
    phrase = analyzer.query(question)
    words = [word for word in phrase.words if word.text not in STOP_WORDS]
    return phrase._replace(words=words or phrase.words)


def words_beside_a_period(rest: str) -> Phrase:
    """Return the content words of a question minus its date; none if it only asks what happened."""
    phrase = analyzer.query(rest)
    words = [word for word in phrase.words if word.text not in STOP_WORDS]
    if all(word.text in _GENERIC_EVENT_WORDS for word in words):
        words = []
    return phrase._replace(words=words)
