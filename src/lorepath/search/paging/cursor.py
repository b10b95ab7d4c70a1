"""Pagination cursors: a position in a list, and the inputs that the list's order depends on.

An encoded cursor is URL-safe base64 of three parts: its numbers as varints, a checksum of the
query that it belongs to, and a checksum of those two.
"""

import binascii
import struct
import zlib
from collections.abc import Iterator
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from lorepath.errors import ValidationError

LONGEST = 512
# Every number in a cursor is below this, so it fits a database's 64-bit integers.
LARGEST_NUMBER = 2**62

# A row's sort key, whatever the list is sorted by.
Position = tuple[float, ...]

_VERSION = 1
_CHECKSUM_BYTES = 4
_TO_URL = bytes.maketrans(b"+/", b"-_")
_FROM_URL = bytes.maketrans(b"-_", b"+/")
# The two lowest bits of a packed number give the encoding of the other bits.
_WHOLE, _NEGATIVE, _HUNDREDTHS, _FLOAT = range(4)


class Cursor(NamedTuple):
    # Memories and links with a higher key were created after the first page, and are excluded.
    watermark: int
    # How many rows earlier pages returned.
    offset: int = 0
    # The sort key of the last row served.
    last: Position = ()
    # Values saved to keep the order stable across pages: word weights, mode flags, the time.
    pinned: tuple[int, ...] = ()
    # Keys that were returned out of sort order, which later pages skip.
    served: frozenset[int] = frozenset()


def encode(cursor: Cursor, query: object) -> str:
    """Encode a cursor as text. `query` is any value that identifies the list."""
    header = [_VERSION, cursor.watermark, cursor.offset, len(cursor.last), len(cursor.pinned)]
    # Delta-encode the keys, since the gaps are smaller numbers.
    gaps = [later - earlier for earlier, later in pairwise([0, *sorted(cursor.served)])]
    numbers = [*header, *map(_packed, cursor.last), *cursor.pinned, *gaps]
    body = b"".join(map(_varint, numbers)) + _query_checksum(query)
    return _as_text(body + _checksum(body))


def decode(text: str, query: object) -> Cursor:
    """Decode a cursor. Raise `ValidationError` if it is damaged or belongs to another query."""
    try:
        body = _checked_body(text.strip())
        cursor = _read_numbers(_varints(body[:-_CHECKSUM_BYTES]))
    except (ValueError, OverflowError):
        raise damaged() from None
    if body[-_CHECKSUM_BYTES:] != _query_checksum(query):
        raise ValidationError(
            "This cursor is from another query. Send it with the same arguments as the page that "
            "gave it, or leave cursor out to start again."
        )
    return cursor


def damaged() -> ValidationError:
    return ValidationError(
        "This cursor is damaged. Pass next_cursor exactly as given, or leave it out to start again."
    )


def _checked_body(text: str) -> bytes:
    data = binascii.a2b_base64(text[:LONGEST].encode("ascii").translate(_FROM_URL) + b"==")
    body = data[:-_CHECKSUM_BYTES]
    # The base64 decoder ignores stray characters, so encode again and compare.
    if _as_text(body + _checksum(body)) != text:
        raise damaged()
    return body


def _read_numbers(numbers: Iterator[int]) -> Cursor:
    version, watermark, offset, last_size, pinned_size = islice(numbers, 5)
    cursor = Cursor(
        watermark=watermark,
        offset=offset,
        last=tuple(map(_unpacked, islice(numbers, last_size))),
        pinned=tuple(islice(numbers, pinned_size)),
        served=frozenset(accumulate(numbers)),
    )
    in_range = all(abs(number) < LARGEST_NUMBER for number in (watermark, offset, *cursor.last))
    if version != _VERSION or not in_range:
        raise damaged()
    return cursor


def _as_text(data: bytes) -> str:
    return binascii.b2a_base64(data, newline=False).translate(_TO_URL).rstrip(b"=").decode()


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)


def _query_checksum(query: object) -> bytes:
    return _checksum(ascii(query).encode())


def _packed(value: float) -> int:
    """Pack a number into a non-negative integer, compactly for two-decimal importances."""
    if isinstance(value, int):
        kind = _NEGATIVE if value < 0 else _WHOLE
        return abs(value) << 2 | kind
    hundredths = round(value * 100)
    if value >= 0 and hundredths / 100 == value:
        return hundredths << 2 | _HUNDREDTHS
    return int.from_bytes(struct.pack(">d", value)) << 2 | _FLOAT


def _unpacked(number: int) -> float:
    value, kind = divmod(number, 4)
    if kind == _WHOLE:
        return value
    if kind == _NEGATIVE:
        return -value
    if kind == _HUNDREDTHS:
        return value / 100
    (exact,) = struct.unpack(">d", value.to_bytes(8))
    return float(exact)


def _varint(number: int) -> bytes:
    """Encode a varint: seven bits a byte, lowest first, with the top bit set if more follow."""
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    out.append(number)
    return bytes(out)


def _varints(data: bytes) -> Iterator[int]:
    number = shift = 0
    for byte in data:
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            yield number
            number = shift = 0
