from pathlib import Path
from typing import Annotated

from typer import Argument

from streambss.cli import options
from streambss.errors import InputError, printable


def command(
    config_file: Annotated[Path | None, Argument(metavar="[CONFIG]")] = None,
    preset: options.Preset = None,
) -> None:
    """Check a configuration, without opening the device or the socket."""
    from streambss.config import load_config

    if not (name := config_file or preset):
        raise InputError("there is nothing to check; name a file, or give --preset")
    config = load_config(config_file, {"preset": preset})

    from streambss.daemon import endpoint, metrics, receiver
    from streambss.daemon.dashboard import hosting
    from streambss.live.wiring import Wiring

    # Where the file leaves the channel count to the device, take one that suits the rest.
    array = config.array
    named = [*(array.microphone_channels or []), *array.playback_channels]
    microphones = len(array.positions_m or [])
    enough = max(2, microphones, len(array.seats)) + len(array.playback_channels)
    channels = config.input.channels or min(64, max(enough, max(named, default=0) + 1))
    try:
        endpoint.check(config.output)
        metrics.check(config.metrics)
        hosting.check(config.dashboard)
        if config.input.receive or config.input.sender_keys:
            receiver.listening(config.input)
        Wiring.of(channels, config.input.rate or 16000, config.separation.speakers, array)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    print(f"{printable(name)} is valid.")
