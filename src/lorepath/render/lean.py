"""A hit as compact text, to save a model's tokens: no empty fields and no repetition."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from lorepath.base import times
from lorepath.domain.memory import DEFAULT_IMPORTANCE
from lorepath.model import Hit
from lorepath.render.paths import arrow
from lorepath.render.style import Style, age, line, section, solved, status_of, warnings

_CUT = "…"
# A partial overlap shorter than this is treated as coincidence.
_SHORTEST_REPEAT = 20


class Usual(NamedTuple):
    """The project and importance that are not repeated in each row of a page."""

    project: str | None = None
    importance: float | None = None

    @classmethod
    def among(cls, hits: Iterable[Hit]) -> "Usual":
        projects = Counter(hit.project for hit in hits if hit.project)
        return cls(max(projects, key=projects.__getitem__, default=None), DEFAULT_IMPORTANCE)


def details(hit: Hit, shown_title: str, style: Style, width: int, usual: Usual) -> list[str]:
    """Return the lines to show under a hit's title."""
    lines = solved(hit.solved_by, style, width // 3)
    if hit.relation and hit.via:
        lines.append(
            f"Relationship: {hit.relation.type} (strength: {hit.strength}), "
            f"distance: {hit.distance}: {line(hit.via.name, width // 4)} {arrow(hit.relation)} this"
        )
    lines.append(_facts(hit, width, usual))
    lines += warnings(hit, style, width)
    if hit.why:
        lines.append(f"Match: {line(hit.why, width)}")
    summary = line(without_repeat(hit.summary or "", shown_title), width)
    if summary:
        lines.append(f"Summary: {summary}")
    lines += section(hit, width)
    if content := without_repeat(without_repeat(hit.snippet, shown_title), summary):
        lines.append(f"Content: {line(content, width)}")
    return lines


def without_repeat(text: str, said: str) -> str:
    """Return `text` without any prefix that repeats `said`, the text already shown."""
    said = said.strip(_CUT)
    bare = text.strip(_CUT)
    if bare in said:
        return ""
    if not said:
        return text
    repeated = _overlap(said, bare)
    if not repeated:
        return text
    rest = text.removeprefix(_CUT)[repeated:].lstrip(" .:")
    return _CUT + rest if rest.strip(_CUT) else ""


def _overlap(said: str, text: str) -> int:
    """Return the length of the overlap between the end of `said` and the start of `text`."""
    ends_a_word = not text[len(said) : len(said) + 1].isalnum()
    if text.startswith(said) and ends_a_word:
        return len(said)
    opening = text[:_SHORTEST_REPEAT]
    at = said.find(opening)
    while at >= 0:
        if text.startswith(said[at:]):
            return len(said) - at
        at = said.find(opening, at + 1)
    return 0


def _facts(hit: Hit, width: int, usual: Usual) -> str:
    facts = [f"Type: {hit.type}"]
    if hit.importance != usual.importance:
        facts.append(f"Importance: {round(hit.importance, 3)}")
    if hit.trail is None:
        facts.append(
            str(times.day_of(hit.created_at)) + (f", {age(hit.created_at)}" if hit.why else "")
        )
    if usual.project and not hit.project:
        facts.append("Global")
    named = {
        "Project": None if hit.project == usual.project else hit.project,
        "Status": status_of(hit),
        "Claimed by": hit.claimed_by,
        "In the plan": hit.plan_status,
        "Under": " > ".join(hit.trail or ()),
        "Tags": ", ".join(hit.tags),
    }
    most = max(40, width // 2)
    facts += [f"{name}: {line(fact, most)}" for name, fact in named.items() if fact]
    return " | ".join(facts)
