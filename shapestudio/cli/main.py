"""The ``shapestudio`` command."""

import sys
from io import TextIOWrapper
from pathlib import Path

import click

from shapestudio import __version__
from shapestudio.cli import data, learning, photos
from shapestudio.cli.terminal import PATH
from shapestudio.errors import ShapeStudioError


@click.command("open")
@click.argument("sources", nargs=-1, type=PATH)
def open_window(sources: tuple[Path, ...]) -> None:
    """Open the window. This is what no command does."""
    from shapestudio.gui.launch import launch

    if lost := [source for source in sources if not source.exists()]:
        raise ShapeStudioError(
            f"{lost[0]} is not a file, a folder or a command. See shapestudio --help."
        )
    sys.exit(launch(sources))


@click.command("desktop-entry")
def desktop_entry() -> None:
    """Add ShapeStudio to a Linux desktop's menu."""
    from shapestudio.files.homes import write_desktop_entry

    click.echo(write_desktop_entry())


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = args and (args[0] in self.commands or args[0].startswith("-"))
        return super().parse_args(ctx, args if named else ["open", *args])

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> object:
        if isinstance(sys.stdout, TextIOWrapper):
            # Names come in any script, whatever the terminal's own encoding.
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")
        try:
            return super().invoke(ctx)
        except ShapeStudioError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)


@click.group(
    cls=_Commands,
    commands=[open_window, *data.COMMANDS, *photos.COMMANDS, *learning.COMMANDS, desktop_entry],
    subcommand_metavar="[STUDY | FOLDER | FILE... | COMMAND]",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="ShapeStudio")
def main() -> None:
    """Landmarks and outlines from photos, linked shape plots, classifiers and densities.

    A SOURCE is a study, a landmark file or a folder of photos.
    """
