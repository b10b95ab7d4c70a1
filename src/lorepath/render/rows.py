"""Row formatters for pages. Each takes the row's number and the width to truncate text to."""

from lorepath.base.text import counted
from lorepath.model import Hit, Node, Relation, Relationship
from lorepath.render import lean
from lorepath.render.paths import arrow
from lorepath.render.style import Style, age, line, section, shown_id, solved, status_of, warnings
from lorepath.results import Cycle, Problem

_EARLIER_SHOWN = 5


def hit(number: int, hit: Hit, style: Style, width: int) -> str:
    title = style.strong(f"{number}. {_title(hit, width)}")
    return "\n".join([f"{title} {style.id(hit.id)}", *_details(hit, style, width)])


def lean_hit(number: int, hit: Hit, style: Style, width: int, *, usual: lean.Usual) -> str:
    title = _title(hit, width)
    heading = f"{style.strong(f'{number}. {title}')} {style.id(hit.id)}"
    return "\n".join([heading, *lean.details(hit, title, style, width, usual)])


def nearby_hit(number: int, hit: Hit, style: Style, width: int) -> str:
    title = style.strong(_title(hit, width))
    return "\n".join([f"{number}. {title} {style.id(hit.id)}", *_details(hit, style, width)])


def recent_hit(number: int, hit: Hit, style: Style, width: int) -> str:
    title = style.strong(_title(hit, width))
    created = hit.created_at.isoformat(" ", "minutes")
    row = f"{number}. {title} ({hit.type}) {style.id(hit.id)} {created}"
    facts = [*solved(hit.solved_by, style, width // 3), *_project_and_status(hit, width)]
    return " | ".join([row, *facts, *warnings(hit, style, width)])


def work(number: int, hit: Hit, style: Style, width: int) -> str:
    title = style.strong(f"{number}. {_title(hit, width)}")
    facts = [f"Stage: {hit.stage}", f"Type: {hit.type}", *_project_and_status(hit, width)]
    if hit.parts_total:
        facts.append(f"Parts: {hit.parts_done} of {hit.parts_total} done")
    if hit.stage and not (hit.waits_for or hit.plan_status):
        facts.append("Deferred")
    if hit.in_loop:
        facts.append("In a loop")
    lines = [f"{title} {style.id(hit.id)}", *solved(hit.solved_by, style, width // 3)]
    lines.append(style.faint(" | ".join(facts)))
    if hit.waits_for:
        awaited = [style.named(node, width // 4) for node in hit.waits_for[: 1 + width // 40]]
        if more := (hit.waits_for_total or len(hit.waits_for)) - len(awaited):
            awaited.append(f"and {more:,} more")
        lines.append(f"Waits for: {', '.join(awaited)}")
    return "\n".join(lines + warnings(hit, style, width))


def link_with_period(number: int, link: Relationship, style: Style, width: int) -> str:
    start = link.valid_from.isoformat(" ", "seconds")
    end = "current"
    if link.valid_until:
        end = f"ended {link.valid_until.isoformat(' ', 'seconds')}"
    period = f"From {start}, {end}. Relationship ID: {shown_id(link.id)}"
    row = f"{number}. {relationship(link, style, width // 3)}\n   {style.faint(period)}"
    lines = [row, f"Context: {line(link.context, width)}"] if link.context else [row]
    earlier = link.earlier or []
    if len(earlier) > _EARLIER_SHOWN:
        lines.append(f"The first {len(earlier) - _EARLIER_SHOWN:,} versions are only in the JSON.")
    for one in earlier[-_EARLIER_SHOWN:]:
        facts = f"strength {one.strength}, confidence {one.confidence}"
        context = f", context: {line(one.context, width // 2)}" if one.context else ""
        lines.append(f"Earlier, from {one.updated_at.isoformat(' ', 'seconds')}: {facts}{context}")
    return "\n   ".join(lines)


def link_with_context(number: int, link: Relationship, style: Style, width: int) -> str:
    facts = {
        "ID": shown_id(link.id),
        "From": style.named(source_of(link), width // 3),
        "To": style.named(target_of(link), width // 3),
        "Strength": link.strength,
        "Context": line(link.context or "", width),
    }
    lines = [f"   - {name}: {fact}" for name, fact in facts.items()]
    return "\n".join([f"{number}. {style.strong(link.type)}", *lines])


def cycle(number: int, cycle: Cycle, style: Style, width: int) -> str:
    """Draw a cycle as ASCII art. A long cycle's middle is omitted; the JSON has every node."""

    nodes = cycle.nodes
    names = [style.named(node, width // 2) for node in nodes]
    if cycle.relations:
        hops = zip(names, cycle.relations, strict=True)
        names = [f"{name} {style.accent(arrow(relation))}" for name, relation in hops]
    at_each_end = max(1, width // 40)
    left_out = len(nodes) - 2 * at_each_end
    if left_out > 1:
        gap = f"... {left_out:,} more ..."
        names = [*names[:at_each_end], gap, *names[-at_each_end:]]
    first, *others = names
    heading = f"{number}. {cycle.type}: {counted(len(nodes), 'link')}"
    if cycle.group_size > len(nodes):
        heading += f", in a group of {cycle.group_size:,}"
    lines = [
        style.strong(heading),
        f"{style.accent('+--->')} {first}",
        *(f"{style.accent('|  ->')} {other}" for other in others),
        style.accent("+---- back to the first"),
    ]
    if cycle.cuts:
        shown = cycle.cuts[: width // 8]
        lines.append("To break all cycles in this group, unlink:")
        lines += [f"  {relationship(link, style, width // 3)}" for link in shown]
        if more := len(cycle.cuts) - len(shown):
            lines.append(f"  and {more:,} more")
    return "\n".join(lines)


def relationship(link: Relationship, style: Style, most: int = 100) -> str:
    hop = style.accent(arrow(Relation.of(link.type, link.label, outgoing=True)))
    return f"{style.named(source_of(link), most)} {hop} {style.named(target_of(link), most)}"


def problem(label: str, problem: Problem, style: Style) -> str:
    return f"{label} {style.id(problem.id)}: {line(problem.reason, 600)}"


def source_of(link: Relationship) -> Node:
    return Node(link.from_memory_id, link.from_title)


def target_of(link: Relationship) -> Node:
    return Node(link.to_memory_id, link.to_title)


def _title(hit: Hit, width: int) -> str:
    return line(hit.title, width * 2 // 3)


def _project_and_status(hit: Hit, width: int) -> list[str]:
    named = {"Project": hit.project, "Status": status_of(hit), "Claimed by": hit.claimed_by}
    named["In the plan"] = hit.plan_status
    return [f"{name}: {line(fact, max(40, width // 2))}" for name, fact in named.items() if fact]


def _details(hit: Hit, style: Style, width: int) -> list[str]:
    if style.lean:
        return lean.details(hit, _title(hit, width), style, width, lean.Usual())
    lines = solved(hit.solved_by, style, width // 3)
    if hit.relation and hit.via:
        lines.append(
            f"Relationship: {hit.relation.type} (strength: {hit.strength}), "
            f"direction: {hit.relation.direction}, distance: {hit.distance}: "
            f"{line(hit.via.name, width // 4)} {arrow(hit.relation)} this"
        )
    facts = [f"Type: {hit.type}", f"Importance: {round(hit.importance, 3)}"]
    if hit.why:
        facts.append(age(hit.created_at))
    lines.append(style.faint(" | ".join([*facts, *_project_and_status(hit, width)])))
    lines += warnings(hit, style, width)
    if hit.why:
        lines.append(f"Match: {line(hit.why, width)}")
    if hit.trail:
        lines.append(f"Under: {line(' > '.join(hit.trail), width // 2)}")
    # MemoryGraph's search output always has a Tags line, even with no tags.
    is_plain_search_hit = not hit.why and not hit.relation and hit.trail is None
    if hit.tags or is_plain_search_hit:
        lines.append(f"Tags: {line(', '.join(hit.tags), width // 2) or 'None'}")
    if hit.summary:
        lines.append(f"Summary: {line(hit.summary, width)}")
    lines += section(hit, width)
    if hit.snippet not in ("", hit.summary, hit.title):
        lines.append(f"Content: {line(hit.snippet, width)}")
    return lines
