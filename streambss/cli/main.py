"""The `streambss` entry point. Each sibling module with a `command` is the command of its name.

A command imports what it needs when it runs, so that `--help` stays quick.
"""

import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

import streambss.cli
from streambss.errors import StreambssError, printable


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"streambss {version('streambss')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the release and exit.")
    ] = False,
) -> None:
    """Those that come before a command."""


def build_app() -> typer.Typer:
    app = typer.Typer(help=streambss.__doc__, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_options)
    for module in pkgutil.iter_modules(streambss.cli.__path__):
        command = getattr(import_module(f"streambss.cli.{module.name}"), "command", None)
        name = module.name.replace("_", "-")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        elif command:
            app.command(name)(command)
    return app


def main() -> None:
    try:
        build_app()(prog_name="streambss")
    except (StreambssError, OSError) as error:
        print(f"streambss: {printable(error)}", file=sys.stderr)
        sys.exit(getattr(error, "exit_code", 1))
