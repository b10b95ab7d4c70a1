"""The root `lorepath` command. Without a subcommand it serves MCP on stdio, as MemoryGraph does."""

import sys
from collections.abc import Mapping
from importlib import import_module

import click

from lorepath.cli import health as checks
from lorepath.cli import options
from lorepath.version import __version__

# The modules that define commands, in load order. Those that must start fastest come first.
_MODULES = (
    "planning",
    "search",
    "serving",
    "edits",
    "reviewing",
    "cleaning",
    "exchange",
    "maintenance",
    "setup",
)
_SECTIONS = {
    "Start": ("setup", "init", "brief", "order", "claim", "release", "projects"),
    "Find": (
        "path",
        "overview",
        "search",
        "recall",
        "related",
        "recent",
        "show",
        "history",
        "detect-cycles",
    ),
    "Change": ("add", "edit", "link", "unlink", "rm", "restore"),
    "Review": ("stale", "confirm", "changes", "revisions", "revert", "duplicates", "merge"),
    "Take back": ("undo", "secrets", "redact", "purge"),
    "Move data": ("sync", "share", "import", "export", "migrate", "backup", "rollback"),
    "Run": ("serve", "hook", "view", "demo", "status", "stats", "doctor", "embed", "completion"),
}
_EXAMPLES = """\b
Examples:
  lorepath demo
  lorepath import workspace.json
  lorepath path "Project Alpha" Budget
  lorepath recall "why does checkout time out?"
"""


class _Commands(click.Group):
    """A command group that imports command modules lazily, until it finds the one asked for."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in _MODULES:
            if cmd_name not in self.commands:
                self._load(module)
        return self.commands.get(cmd_name)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self.every_command())

    def every_command(self) -> Mapping[str, click.Command]:
        for module in _MODULES:
            self._load(module)
        return self.commands

    def _load(self, module: str) -> None:
        for value in vars(import_module(f"{__package__}.{module}")).values():
            if isinstance(value, click.Command):
                self.add_command(value)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        commands = self.every_command()
        for title, names in _SECTIONS.items():
            # Pad all names to the same width, so that the sections line up.
            rows = [(f"{name:13}", commands[name].get_short_help_str(70)) for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    epilog=_EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@options.server
@click.option("--show-config", is_flag=True, help="Print the current settings.")
@click.option("--health", is_flag=True, help="Check that the store answers; exit 1 if it doesn't.")
@click.option("--health-json", is_flag=True, help="The same, as JSON.")
@click.option(
    "--health-timeout",
    type=click.FloatRange(0, 86_400),
    default=5.0,
    metavar="SECONDS",
    help="Default 5.",
)
@click.version_option(__version__, message="lorepath %(version)s")
@click.pass_context
def root(
    context: click.Context,
    show_config: bool,
    health: bool,
    health_json: bool,
    health_timeout: float,
) -> None:
    """A graph memory for AI agents and the people who work with them.

    With no command and piped input, it serves MCP on stdio.
    """
    if show_config:
        context.exit(checks.show_config())
    if health or health_json:
        context.exit(checks.check(as_json=health_json, timeout=health_timeout))
    if context.invoked_subcommand is not None:
        return
    if sys.stdin.isatty():
        click.echo(context.get_help())
    else:
        from lorepath.cli import serving

        context.invoke(serving.serve)
