import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Typer

from streambss import extras
from streambss.cli import options
from streambss.cli.console import start_logging
from streambss.errors import printable

if TYPE_CHECKING:
    from streambss.voices.store import Store

command = Typer(help="List, rename and forget enrolled voices, and fetch the voice model.")
Name = Annotated[str, Argument(help="As it was enrolled.")]


@command.callback(invoke_without_command=True)
def _default(
    context: Context, voices: options.Voices = None, config_file: options.ConfigFile = None
) -> None:
    start_logging(logging.WARNING)
    context.obj = voices, config_file
    if not context.invoked_subcommand:
        everyone(context)


@command.command("list")
def everyone(
    context: Context, voices: options.Voices = None, config_file: options.ConfigFile = None
) -> None:
    """Show who is enrolled, which is also what `streambss voices` does."""
    from streambss.voices.choice import best_model

    store, model = _store(context, voices, config_file), best_model()
    people = store.everyone()
    print(f"{len(people) or 'Nobody'} enrolled in {printable(store.folder)}; model: {model.name}")
    for person in people:
        saved = person.prints.get(model.name)
        state = f"{saved.seconds:.0f} s of speech" if saved else "by another model; enrol again"
        print(f"  {person.name}: {state}")


@command.command()
def rename(
    context: Context,
    name: Name,
    new: Annotated[str, Argument(help="What to call them from now on.")],
    voices: options.Voices = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Give an enrolled voice another name."""
    _store(context, voices, config_file).rename(name, new)
    print(f"Renamed {printable(name)} to {printable(new)}")


@command.command()
def forget(
    context: Context,
    name: Name,
    voices: options.Voices = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Delete someone's name and voice print."""
    _store(context, voices, config_file).forget(name)
    print(f"Forgot {printable(name)}")


@command.command()
def fetch() -> None:
    """Download the voice model (28 MB) from Hugging Face. It needs the `voices` extra."""
    from streambss.voices.files import fetch_model

    extras.require("voices")
    print(f"The voice model is in {printable(fetch_model())}. Restart a daemon to use it.")


def _store(context: Context, voices: Path | None, config_file: Path | None) -> "Store":
    """The options may come before the subcommand or after it."""
    from streambss.config import load_config
    from streambss.voices.store import Store

    voices, config_file = voices or context.obj[0], config_file or context.obj[1]
    return Store(load_config(config_file, options.voices(voices)).voices.path)
