"""What the environment asks for: Lorepath's own variables, and MemoryGraph's."""

import os
from dataclasses import dataclass

from lorepath.errors import ValidationError
from lorepath.text import quoted

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# MemoryGraph's older profile names still stand in users' configurations.
PROFILES = {"core": "core", "extended": "extended", "lite": "core", "standard": "extended", "full": "extended"}
LOG_LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR")


@dataclass(frozen=True, slots=True)
class Settings:
    allow_cycles: bool
    path_max_nodes: int
    path_timeout: float
    write_timeout: float
    semantic: bool
    model: str

    @classmethod
    def from_environment(cls) -> "Settings":
        return cls(
            allow_cycles=_flag("MEMORY_ALLOW_CYCLES"),
            path_max_nodes=int(_positive("LOREPATH_PATH_MAX_NODES", 1_000_000)),
            path_timeout=_positive("LOREPATH_PATH_TIMEOUT", 10),
            write_timeout=_positive("LOREPATH_WRITE_TIMEOUT", 30),
            semantic=_flag("LOREPATH_SEMANTIC"),
            model=variable("LOREPATH_MODEL") or DEFAULT_MODEL,
        )


def variable(*names: str) -> str | None:
    """The first of these variables that is set and not blank."""
    return next((value for name in names if (value := os.environ.get(name, "").strip())), None)


def profile(chosen: str | None = None) -> str:
    return PROFILES.get((chosen or variable("MEMORY_TOOL_PROFILE") or "").lower(), "core")


def log_level(chosen: str | None = None) -> str:
    level = (chosen or variable("MEMORY_LOG_LEVEL") or "").upper()
    return level if level in (*LOG_LEVELS, "CRITICAL") else "INFO"


def _flag(name: str) -> bool:
    return (variable(name) or "").lower() == "true"


def _positive(name: str, default: float) -> float:
    text = variable(name)
    try:
        number = default if text is None else float(text)
    except ValueError:
        number = 0
    if not 0 < number < float("inf"):
        raise ValidationError(f"{name} must be a number above 0, not {quoted(text)}.")
    return number
