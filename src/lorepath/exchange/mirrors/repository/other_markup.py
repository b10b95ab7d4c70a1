"""Rewriting the headings and links of reStructuredText and AsciiDoc as Markdown, for parsing."""

import re

_MARK = r"""[=\-~^"'`#*+_.:]"""
_RST_HEADING = re.compile(
    rf"^(?P<over>({_MARK})\2\2+\n *)?(?P<title>\S.*)\n(?P<mark>{_MARK})(?P=mark){{2,}}$",
    re.MULTILINE,
)
_RST_RULES = (
    (r"^\.\. (?:\|.*\| )?image:: *(\S+)", r"![](\1)"),
    # Directives, targets and comments. A comment takes its indented lines with it.
    (r"^\.\. (?:.*::.*|_.*)|^\.\.(?: .*)?(?:\n+ .*)*$", ""),
    (r":doc:`([^`<>]*)<([^`<>]*)>`", r"[\1](\2.rst)"),
    (r":doc:`([^`<>]*)`", r"[\1](\1.rst)"),
    (r"`([^`<>]*)<([^`<>\s]*)>`__?", r"[\1](\2)"),
    (r":ref:`([^`<>]*)(?:<[^`<>]*>)?`|`([^`<>\n]*)`__?(?!\w)", r"\1\2"),
    (r"^#(?=#* )", r"\\#"),
)
_ASCIIDOC_RULES = (
    (r"^////\n(?s:.*?)(?:^////$|\Z)|^(?://.*|\[.*\]|====|\|===)$\n?", ""),
    (r"^(?:----|\.\.\.\.)$", "```"),
    (r"\bimage::?([^\s\[]{1,500})\[([^\[\]]*)\]", r"![\2](\1)"),
    (r"\b(?:xref:|link:|(?=https?://))([^\s\[]{1,500})\[([^\[\]]*)\]", r"[\2](\1)"),
    (r"<<([^\s<>,]+),?([^<>]{0,500})>>", r"[\2](\1)"),
)


def as_markdown(path: str, text: str) -> str:
    """Return the text with Markdown's headings and links. Other markup stays as it is."""
    text = "\n".join(line.rstrip() for line in text.split("\n"))
    is_rst = path.lower().endswith(".rst")
    # In reStructuredText, the order in which underlines first appear gives their levels.
    levels: dict[tuple[bool, str], int] = {}

    def heading(found: re.Match[str]) -> str:
        level = levels.setdefault((bool(found["over"]), found["mark"]), len(levels) + 1)
        return f"\n{'=' * min(level, 6)} {found['title']}"

    if is_rst:
        text = _RST_HEADING.sub(heading, text)
    for pattern, replacement in _RST_RULES if is_rst else _ASCIIDOC_RULES:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return re.sub(r"(?m)^={1,6}(?= +[^\s=])", lambda marks: "#" * len(marks[0]), text)
