"""Nothing public goes away. `python -m tests.test_surface` adds what is new to the snapshot."""

import dataclasses
import inspect
from pathlib import Path

import lorepath
from lorepath.cli import root
from lorepath.search.filters import Filters
from lorepath.server.mcp.tools import TOOLS

SNAPSHOT = Path(__file__).parent / "data" / "surface.txt"


def signature(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        position = f" at {place}" if parameter.kind == parameter.POSITIONAL_OR_KEYWORD else ""
        yield f"{name} {parameter.name}{position}"
        yield from [f"{name} {parameter.name} is optional"] * (
            parameter.default is not parameter.empty
        )


def library():
    yield from (f"lorepath.{name}" for name in lorepath.__all__)
    yield from signature("lorepath.open", lorepath.open)
    yield from (f"filter {name}" for name in Filters.__annotations__)
    for name, method in inspect.getmembers(lorepath.Graph):
        yield from signature(f"Graph.{name}", method) if name[0] != "_" else ()
    for kind in vars(lorepath.model).values():
        if dataclasses.is_dataclass(kind) and issubclass(kind, lorepath.model.Result):
            yield from (f"{kind.__name__}.{field.name}" for field in dataclasses.fields(kind))


def commands():
    for name, command in {"": root, **root.every_command()}.items():
        for parameter in command.params:
            for flag in (
                parameter.opts if parameter.param_type_name == "option" else [f"<{parameter.name}>"]
            ):
                yield f"command {name} {flag}"
            yield from (
                f"command {name} {parameter.opts[0]}={choice}"
                for choice in getattr(parameter.type, "choices", ())
            )


def schema(place, value):
    yield f"{place}: {value['type']}"
    yield from (f"{place} = {option}" for option in value.get("enum", ()))
    yield from schema(f"{place}[]", value["items"]) if "items" in value else ()
    for name, inner in value.get("properties", {}).items():
        yield from schema(f"{place}.{name}", inner)


def tools():
    for tool in TOOLS.values():
        required = sorted(tool.takes.get("required", ()))
        yield f"tool {tool.name} in {tool.profile} requires {required}"
        yield from schema(f"tool {tool.name} takes", tool.takes)
        yield from schema(f"tool {tool.name} gives", tool.gives)


def surface():
    return {*library(), *commands(), *tools()}


def test_the_public_surface_is_the_snapshot():
    released = set(SNAPSHOT.read_text(encoding="utf-8").splitlines())
    assert released - surface() == set(), "programs written against a release rely on these"
    assert surface() - released == set(), (
        "if these are meant to be public, run `python -m tests.test_surface`"
    )


if __name__ == "__main__":
    kept = SNAPSHOT.read_text(encoding="utf-8").splitlines() if SNAPSHOT.exists() else []
    SNAPSHOT.write_text(
        "".join(f"{line}\n" for line in sorted({*kept, *surface()})), encoding="utf-8"
    )
