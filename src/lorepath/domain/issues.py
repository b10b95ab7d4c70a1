"""Issue numbers in a text, such as `#2447` and `PAY-17`."""

from lorepath.base.patterns import regex

# Prefixes of standards, algorithms, products and dates, such as `SHA-256`. They name no issue.
NOT_CODES = frozenset(
    """AES AL BASE BSD CC COVID CP CRC ECMA ES FY GMT GPL GPT H HS HTTP IEEE IP IPV ISO LGPL MD PS Q
    RS RSA SHA TLS TOP UCS UTC UTF WIN X Q1 Q2 Q3 Q4 H1 H2 JAN FEB MAR APR MAY JUN JUL AUG SEP OCT
    NOV DEC""".split()  # noqa: SIM905
)
_RECORDS = ("ADR", "RFC", "PEP", "KEP")
_ISSUE = regex(
    r"(?a)(?:(?<![\w&#/])(?i:issue|pr|gh)?#|\b(?:[Ii]ssue |GH-)|/(?:issues|pull)/)([1-9]\d{0,6})"
    r"(?!\w|[.,]\d)|(?<![\w-])(?!GH-)([A-Z][A-Z0-9]{1,9})-([1-9]\d{0,6})(?![A-Za-z0-9]|[.-]\d)"
)


def named_in(text: str) -> list[str]:
    """Return the issues of this project that a text names. `other/repo#12` is skipped."""
    found = (
        f"#{number}" if number else f"{prefix}-{serial}"
        for number, prefix, serial in _ISSUE.findall(text)
        if prefix not in NOT_CODES and prefix not in _RECORDS
    )
    return list(dict.fromkeys(found))
