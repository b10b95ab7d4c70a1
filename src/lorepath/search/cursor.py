"""Cursors: where a walk through a list has got to, and the inputs that its order depends on."""

import binascii
import struct
import zlib
from collections.abc import Iterator
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from lorepath.errors import ValidationError

LONGEST = 512
_VERSION = 1
_TO_URL, _FROM_URL = bytes.maketrans(b"+/", b"-_"), bytes.maketrans(b"-_", b"+/")

Position = tuple[float, ...]


class Cursor(NamedTuple):
    # Memories and links with a higher key came after the first page, and stay out of the walk.
    watermark: int
    # How many rows have been handed out.
    offset: int = 0
    # The sort key of the last of them.
    last: Position = ()
    # Whatever else the list needs to be ordered as it was: word weights, a mode, the clock.
    pinned: tuple[int, ...] = ()
    # Keys handed out ahead of their turn, to be passed over.
    served: frozenset[int] = frozenset()


def encode(cursor: Cursor, query: object) -> str:
    gaps = [b - a for a, b in pairwise([0, *sorted(cursor.served)])]
    numbers = [
        *(_VERSION, cursor.watermark, cursor.offset, len(cursor.last), len(cursor.pinned)),
        *map(_from_number, cursor.last),
        *cursor.pinned,
        *gaps,
    ]
    body = b"".join(map(_varint, numbers)) + _digest(query)
    body += zlib.crc32(body).to_bytes(4)
    return _spell(body)


def decode(text: str, query: object) -> Cursor:
    """Read a cursor that was made for `query`, which is whatever identifies the list."""
    text = text.strip()
    try:
        body = binascii.a2b_base64(text[:LONGEST].encode("ascii").translate(_FROM_URL) + b"==")
        if _spell(body) != text or zlib.crc32(body[:-4]).to_bytes(4) != body[-4:]:
            raise damaged()
        numbers = _varints(body[:-8])
        version, watermark, offset, last, pinned = islice(numbers, 5)
        cursor = Cursor(
            watermark,
            offset,
            tuple(map(_to_number, islice(numbers, last))),
            tuple(islice(numbers, pinned)),
            frozenset(accumulate(numbers)),
        )
    except (ValueError, OverflowError):
        raise damaged() from None
    if version != _VERSION or not all(abs(number) < 2**62 for number in (watermark, offset, *cursor.last)):
        raise damaged()
    if body[-8:-4] != _digest(query):
        raise ValidationError(
            "This cursor is from another query. Send it with the same arguments as the page that gave it, "
            "or leave cursor out to start again."
        )
    return cursor


def damaged() -> ValidationError:
    return ValidationError("This cursor is damaged. Pass next_cursor exactly as given, or leave it out to start again.")


def _spell(body: bytes) -> str:
    return binascii.b2a_base64(body, newline=False).translate(_TO_URL).rstrip(b"=").decode()


def _digest(query: object) -> bytes:
    return zlib.crc32(ascii(query).encode()).to_bytes(4)


def _from_number(value: float) -> int:
    """The two lowest bits say which it is: a whole number, a negative one, hundredths, or any float."""
    if isinstance(value, int):
        return abs(value) << 2 | (value < 0)
    if value >= 0 and round(value * 100) / 100 == value:
        return round(value * 100) << 2 | 2
    return int.from_bytes(struct.pack(">d", value)) << 2 | 3


def _to_number(number: int) -> float:
    value, kind = number >> 2, number & 3
    if kind == 3:
        return float(struct.unpack(">d", value.to_bytes(8))[0])
    return value / 100 if kind == 2 else -value if kind else value


def _varint(number: int) -> bytes:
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
