"""Reading a question: which of its words say what it is about."""

from lorepath.search import analyzer
from lorepath.search.analyzer import Phrase

# Words that shape an English question and say nothing of its subject. In other languages, their
# low inverse document frequency does this.
_STOP_WORDS = frozenset(
    """a about after again all also am an and any anything are arent as at be been before being
    both but by can cant could couldnt did didnt do does doesnt doing dont during each ever for
    from had has have having he her here hers him his how i if in into is isnt it its just many me
    might much must my no nor not of off on onto or our ours out over please shall she should so
    some something such than that the their theirs them then there these they this those through
    to too up us very was wasnt we were werent what when where whether which while who whom whose
    why will with wont would you your yours""".split()  # noqa: SIM905
)


def content_words(question: str) -> Phrase:
    """The question without its stop words. One that has no others keeps them."""
    phrase = analyzer.query(question)
    words = [word for word in phrase.words if word.text not in _STOP_WORDS]
    return Phrase(words or phrase.words, phrase.spellings)
