"""Settings from environment variables: Lorepath's own, and MemoryGraph's for compatibility."""

import math
import os
from dataclasses import dataclass
from typing import Literal

from lorepath.base.text import quoted
from lorepath.errors import ValidationError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_WRITE_TIMEOUT = 30
PROFILES = {
    "core": "core",
    "extended": "extended",
    # MemoryGraph's older profile names, which users' config files still contain.
    "lite": "core",
    "standard": "extended",
    "full": "extended",
}
# The spellings of a switch's two states, in lower case.
SWITCH = dict.fromkeys(("true", "1", "yes", "y", "on"), True) | dict.fromkeys(
    ("false", "0", "no", "n", "off"), False
)
REPLIES = ("auto", "text", "both")
LOG_LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR")
# "allow" accepts every cycle. "warn" rejects cycles of one link type, and warns of loops across
# types. "strict" rejects both.
CycleRule = Literal["allow", "warn", "strict"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """A graph's settings, described in docs/settings.md. Timeouts are in seconds."""

    allow_cycles: bool
    strict_cycles: bool
    path_max_nodes: int
    path_timeout: float
    read_timeout: float
    write_timeout: float
    # Whether a write with a secret is refused, and whether an import leaves such rows out.
    refuses_secrets: bool
    drops_imported_secrets: bool
    semantic: bool
    model: str

    @property
    def cycle_rule(self) -> CycleRule:
        if self.allow_cycles:
            return "allow"
        return "strict" if self.strict_cycles else "warn"

    @classmethod
    def from_environment(cls) -> "Settings":
        refuses_secrets = _choice("LOREPATH_SECRETS", ("refuse", "warn")) == "refuse"
        return cls(
            allow_cycles=_flag("MEMORY_ALLOW_CYCLES"),
            strict_cycles=_flag("LOREPATH_STRICT_CYCLES"),
            path_max_nodes=int(_positive("LOREPATH_PATH_MAX_NODES", 1_000_000)),
            path_timeout=_positive("LOREPATH_PATH_TIMEOUT", 10),
            read_timeout=_positive("LOREPATH_READ_TIMEOUT", 30),
            write_timeout=_positive("LOREPATH_WRITE_TIMEOUT", DEFAULT_WRITE_TIMEOUT),
            refuses_secrets=refuses_secrets,
            drops_imported_secrets=refuses_secrets and bool(variable("LOREPATH_SECRETS")),
            semantic=_flag("LOREPATH_SEMANTIC"),
            model=variable("LOREPATH_MODEL") or DEFAULT_MODEL,
        )


def variable(*names: str) -> str | None:
    """Return the value of the first of these environment variables that is set and not blank."""
    for name in names:
        if value := os.environ.get(name, "").strip():
            return value
    return None


def profile(chosen: str | None = None) -> str:
    """Return the tool profile, `core` or `extended`. As in MemoryGraph, unknown means `core`."""
    name = chosen or variable("MEMORY_TOOL_PROFILE") or ""
    return PROFILES.get(name.lower(), "core")


def replies(chosen: str | None = None) -> str:
    """Return the tool reply format: `text`, `both` (text and JSON), or `auto` (by client)."""
    return _choice("LOREPATH_REPLIES", REPLIES, chosen)


def log_level(chosen: str | None = None) -> str:
    """Return the log level. As in MemoryGraph, an unknown name means `INFO`."""
    level = (chosen or variable("MEMORY_LOG_LEVEL") or "").upper()
    if level in (*LOG_LEVELS, "CRITICAL"):
        return level
    return "INFO"


def _choice(name: str, options: tuple[str, ...], chosen: str | None = None) -> str:
    """Return `chosen` or the variable's value, validated. The first option is the default."""
    value = (chosen or variable(name) or options[0]).lower()
    if value not in options:
        raise ValidationError(f"{name} must be one of {', '.join(options)}, not {quoted(value)}.")
    return value


def _flag(name: str) -> bool:
    text = variable(name) or "false"
    if text.lower() not in SWITCH:
        raise ValidationError(
            f"{name} must be true or false (or 1 or 0, yes or no, on or off), not {quoted(text)}."
        )
    return SWITCH[text.lower()]


def _positive(name: str, default: float) -> float:
    text = variable(name)
    if text is None:
        return default
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise ValidationError(f"{name} must be a number above 0, not {quoted(text)}.")
    return number
