"""Separating what the user typed from what a client or an editor added to the prompt."""

import re

from lorepath.base.patterns import regex

# The tags that clients wrap their own text in. Any other, such as HTML, is the user's.
_CLIENT_TAG = regex(
    r"<(ide_\w+|[\w-]+[-_](?:notification|reminder)|(?:local-)?command-[\w-]+"
    r"|bash-(?:input|stdout|stderr)|(?:teammate|agent|cross-session)-message"
    r"|user-prompt-submit-hook|session-start-hook|hook_(?:context|prompt)"
    r"|(?:environment|editor|session|startup|codex_internal)_context|turn_aborted"
    r"|user_(?:instructions|shell_command))(?:\s[^<>]*)?>"
)
# A slash command's arguments are typed, though the tag is not.
_TYPED_TAG = "command-args"
# Blocks with no tags, by their first and last lines: Codex's editor context and Gemini's @files.
_BLOCKS = (
    ("# Context from my IDE setup:", regex(r"^## My request(?: for Codex)?:", re.MULTILINE)),
    ("--- Content from referenced files ---", regex("--- End of content ---")),
)
_CLIENT_LINE = regex(
    r"^(?:\[Request interrupted by user|\[SYSTEM NOTIFICATION|Read the output file to retrieve"
    r"|Full transcript available at:).*|\[(?:Image|Pasted text) #\d+[^\[\]\n]*\]",
    re.MULTILINE,
)


def typed(prompt: str) -> str:
    """Return the part of a prompt that the user typed, which may be nothing."""
    if "</" in prompt:
        prompt = _without_tags(prompt)
    for opening, closing in _BLOCKS:
        before, is_found, rest = prompt.partition(opening)
        if is_found:
            _, *after = closing.split(rest)
            prompt = "\n".join([before, *after[-1:]])
    return _CLIENT_LINE.sub("", prompt).strip()


def _without_tags(prompt: str) -> str:
    kept: list[str] = []
    unclosed: set[str] = set()
    at = 0
    for tag in _CLIENT_TAG.finditer(prompt):
        closer = f"</{tag[1]}>"
        if tag.start() < at or closer in unclosed:
            continue
        end = prompt.find(closer, tag.end())
        if end < 0:
            # The user is writing about the tag.
            unclosed.add(closer)
            continue
        kept.append(prompt[at : tag.start()])
        if tag[1] == _TYPED_TAG:
            kept.append(prompt[tag.end() : end])
        at = end + len(closer)
    return "\n".join([*kept, prompt[at:]])
