"""Picking out the content words of a question."""

from lorepath.search.indexing import analyzer
from lorepath.search.indexing.analyzer import Phrase

# Words that shape an English question and say nothing of its subject. In other languages, their
# low inverse document frequency does this.
STOP_WORDS = frozenset(
    """a about after again all also am an and any anything are arent as at be been before being
    both but by can cant could couldnt did didnt do does doesnt doing dont during each ever for
    from had has have having he her here hers him his how i if in into is isnt it its just many me
    might much must my no nor not of off on onto or our ours out over please shall she should so
    some something such than that the their theirs them then there these they this those through
    to too up us very was wasnt we were werent what when where whether which while who whom whose
    why will with wont would you your yours""".split()  # noqa: SIM905
)
_OF_ANY_EVENT = frozenset(
    """change changed changes decide decided done earlier everything get go going got happen
    happened happening learn learned learnt memories new notes remember saved show stored tell
    things went work worked working""".split()  # noqa: SIM905
)


def content_words(question: str) -> Phrase:
    """The question without its stop words. A question of only stop words keeps them."""
    phrase = analyzer.query(question)
    words = [word for word in phrase.words if word.text not in STOP_WORDS]
    return phrase._replace(words=words or phrase.words)


def words_beside_a_period(rest: str) -> Phrase:
    """The content words of a dated question. There are none if it only asks what happened."""
    phrase = analyzer.query(rest)
    words = [word for word in phrase.words if word.text not in STOP_WORDS]
    if all(word.text in _OF_ANY_EVENT for word in words):
        words = []
    return phrase._replace(words=words)
