import logging
import os
import signal
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from streambss.cli import options
from streambss.errors import InputError


def command(
    config_file: options.ConfigFile = None,
    preset: options.Preset = None,
    device: options.Device = None,
    channels: options.Channels = None,
    rate: options.Rate = None,
    wait_for_device: options.WaitForDevice = False,
    receive: Annotated[
        str | None,
        Option(metavar="ENDPOINT", help="Take the input from `streambss send`: tcp://*:PORT."),
    ] = None,
    sender_keys: Annotated[
        Path | None, Option(metavar="FOLDER", help="Who may send, from `streambss keys`.")
    ] = None,
    recording: options.Input = None,
    raw: options.Raw = None,
    speed: Annotated[
        float, Option(metavar="X", help="Pace of --input; 0 is as fast as possible.")
    ] = 1.0,
    loop: Annotated[bool, Option("--loop", help="Play --input again and again.")] = False,
    wait_for_subscriber: Annotated[
        bool, Option("--wait-for-subscriber", help="Hold --input until someone subscribes.")
    ] = False,
    speakers: options.Speakers = None,
    latency_ms: options.LatencyMs = None,
    dereverb: options.Dereverb = None,
    profile: options.Profile = None,
    voices: options.Voices = None,
    bind: Annotated[
        str | None, Option(metavar="ENDPOINT", help="ipc:///PATH or tcp://HOST:PORT.")
    ] = None,
    keys: Annotated[
        Path | None, Option(metavar="FOLDER", help="Encrypt, with keys from `streambss keys`.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="NAME", help="Let this group open the ipc:// socket.")
    ] = None,
    dashboard: options.Dashboard = False,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Log only problems.")] = False,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Log every event.")] = False,
) -> None:
    """Separate a microphone array live, and publish one stream per talker."""
    from streambss.cli.console import exit_on, start_logging

    exit_on(signal.SIGINT, signal.SIGTERM, code=0)  # until the daemon takes over
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the engine uses one; the rest would spin at start

    from streambss.audio.inputs import open_input
    from streambss.config import load_config
    from streambss.daemon.daemon import Daemon
    from streambss.daemon.publisher import open_publisher
    from streambss.daemon.receiver import Receiver

    if receive and (recording or device or channels or rate):
        raise InputError("--receive replaces the input; give --device and the like to the sender")
    if not recording and (speed != 1 or loop or wait_for_subscriber):
        raise InputError("--speed, --loop and --wait-for-subscriber are for a file; add --input")
    if not 0 <= speed <= 1000:
        raise InputError(f"--speed is {speed:g}; give 0 to 1000")
    overrides = options.capture(preset, device, channels, rate, recording, raw, wait_for_device)
    overrides |= options.separation(speakers, latency_ms, dereverb, profile) | {
        "input.receive": receive,
        "input.sender_keys": sender_keys and sender_keys.absolute(),
        "dashboard.enabled": dashboard or None,
        "output.bind": bind,
        "output.keys": keys and keys.absolute(),
        "output.group": group,
    }
    overrides |= options.voices(voices, must_exist=False)
    read_config = partial(load_config, config_file, overrides)
    config = read_config()
    start_logging(logging.DEBUG if verbose else logging.WARNING if quiet else logging.INFO)
    with open_publisher(config.output) as publisher:
        wanted = config.input
        remote = (wanted.receive or wanted.sender_keys) and not (recording or device)
        source = Receiver(wanted) if remote else open_input(wanted, recording, raw, speed, loop)
        with closing(source):
            Daemon(config, read_config, source, publisher).run(wait_for_subscriber)
