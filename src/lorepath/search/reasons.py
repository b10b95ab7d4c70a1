"""Explaining why recall returned each row."""

from lorepath.base import times
from lorepath.base.secrets import masked
from lorepath.base.text import one_line
from lorepath.domain.records import Ref, Step
from lorepath.domain.vocabulary import MENTION, hop_kind, pointing
from lorepath.model import Hit
from lorepath.search import sections
from lorepath.search.ranking import Evidence, Ranking
from lorepath.search.snippets import snippet
from lorepath.stores.protocol import Store

FROM_THE_PERIOD = "from the period named"

_WORDS_SHOWN = 8
_TITLE_SHOWN = 60


def explain(store: Store, shown: dict[int, Hit], evidence: Evidence, ranking: Ranking) -> None:
    """Set each hit's `why`, and use the closest passage as a semantic match's snippet."""
    lifted_by = {key: ranking.lifts[key].step for key in shown if key in ranking.lifts}
    others = {step.near for step in lifted_by.values()}
    refs = store.refs(others) if others else {}

    for key, hit in shown.items():
        reasons = ["its id"] if key in evidence.named else []
        if key in evidence.mentioned and not reasons:
            reasons.append("named in the question")
        held = [match for match in evidence.matches if key in match.impacts]
        for label, is_expansion in (("words", False), ("also", True)):
            if words := [match.word.text for match in held if match.is_expansion == is_expansion]:
                reasons.append(f"{label}: {', '.join(words[:_WORDS_SHOWN])}")
        if key in ranking.close_in_meaning:
            reasons.append("close in meaning")
        step = lifted_by.get(key)
        if step and step.near in refs:
            label = MENTION if step.type == MENTION else "link"
            reasons.append(f"{label}: {_link_reason(step, refs[step.near])}")
        if evidence.period and evidence.period.holds(times.from_datetime(hit.created_at)):
            reasons.append(FROM_THE_PERIOD)
        hit.why = "; ".join(reasons) or "supersedes a match"

    close = {key: shown[key] for key in ranking.close_in_meaning if key in shown}
    _show_closest_passages(store, close, evidence)


def _link_reason(step: Step, other: Ref) -> str:
    """Describe a link in words. `step` leads from the `other` memory to the result."""
    name = f'"{one_line(masked(other.title), _TITLE_SHOWN)}"'
    kind = hop_kind(step.type, outgoing=step.outgoing)
    if kind == MENTION:
        return f"{name} mentions this"
    if kind == "child":
        return f"under {name}"
    if kind == "parent":
        return f"above {name}"
    if pointing(kind, outgoing=step.outgoing) == "forward":
        return f"{name} {kind} this"
    return f"this {kind} {name}"


def _show_closest_passages(store: Store, rows: dict[int, Hit], evidence: Evidence) -> None:
    if not rows or evidence.similarities is None:
        return
    from lorepath.search.meaning.semantic import passages

    closest = {key: evidence.similarities.best(key).number for key in rows}
    # A snippet shows the first passage anyway.
    further_in = [key for key, number in closest.items() if number > 0]
    if not further_in:
        return
    for key, memory in store.memories(further_in).items():
        its_passages = passages(memory.content)
        # The memory may have been edited since its vectors were read.
        if closest[key] >= len(its_passages):
            continue
        passage = its_passages[closest[key]]
        has_a_word = any(needle in passage.lower() for needle in evidence.needles)
        if has_a_word or key not in evidence.words:
            _cut_word, _, rest = passage.partition(" ")
            # Skip content with secrets: a passage may cut one in two, and masking would miss it.
            if masked(memory.content) == memory.content:
                shown = snippet(f"…{rest}", None, evidence.needles)
                rows[key].snippet = shown.text
                place = memory.content.find(rest) + (shown.place or 0)
                rows[key].section = sections.at(memory.content, place)
