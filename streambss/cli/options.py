"""Options that several commands share. Each defaults to None, or a flag to False."""

from pathlib import Path
from typing import Annotated

from typer import Option

from streambss.errors import InputError

Connect = Annotated[
    str | None,
    Option("--connect", metavar="ENDPOINT", help="The daemon's endpoint, if not the default."),
]
Key = Annotated[
    Path | None,
    Option("--key", metavar="FILE", help="This client's key file, from `streambss keys`."),
]
ConfigFile = Annotated[
    Path | None, Option("--config", "-c", metavar="FILE", help="A YAML configuration.")
]
Preset = Annotated[
    str | None, Option("--preset", metavar="NAME", help="An array from `streambss presets`.")
]
Device = Annotated[
    str | None, Option("--device", metavar="NAME", help="Part of a name from `streambss devices`.")
]
Channels = Annotated[int | None, Option("--channels", metavar="N", help="Channels to capture.")]
Rate = Annotated[int | None, Option("--rate", metavar="HZ", help="Rate to capture at.")]
WaitForDevice = Annotated[
    bool, Option("--wait-for-device", help="Wait for a device that is absent at the start.")
]
Input = Annotated[
    Path | None, Option("--input", metavar="FILE", help="A recording, in place of a device.")
]
Dashboard = Annotated[
    bool, Option("--dashboard", help="Show it all on a web page, on this machine.")
]
Speakers = Annotated[
    int | None, Option("--speakers", metavar="N", help="The most talkers to separate.")
]
LatencyMs = Annotated[
    float | None,
    Option("--latency-ms", metavar="MS", help="8 to 2000; more gives cleaner onsets."),
]
Dereverb = Annotated[
    bool | None, Option("--dereverb/--no-dereverb", help="Remove reverberation (the default).")
]
Profile = Annotated[
    str | None, Option("--profile", metavar="full|light", help="light spares a small board's CPU.")
]
Voices = Annotated[
    Path | None,
    Option("--voices", metavar="DIR", help="The folder of enrolled voices, if not the default."),
]
Raw = Annotated[
    str | None,
    Option(
        "--raw",
        metavar="FORMAT:RATE:CHANNELS",
        help="The input is raw PCM, such as s16le:16000:6. Name standard input as '-'.",
    ),
]
Mics = Annotated[
    bool, Option("--mics", help="A file per microphone: of one recording or, in folders, of many.")
]
ListFile = Annotated[Path | None, Option("--list", metavar="FILE", help="More inputs, one a line.")]


def capture(
    preset: str | None,
    device: str | None,
    channels: int | None,
    rate: int | None,
    recording: Path | None,
    raw: str | None,
    wait: bool = False,
) -> dict[str, object]:
    """These options as overrides for `load_config`, if they go together."""
    if recording and (device or channels or rate or wait):
        raise InputError("--input replaces the device; drop the options for one, such as --device")
    if raw and not recording:
        raise InputError("--raw is for a file; add --input")
    return {
        "preset": preset,
        "input.device": device,
        "input.channels": channels,
        "input.rate": rate,
        "input.wait": wait or None,
    }


def voices(folder: Path | None, must_exist: bool = True) -> dict[str, object]:
    """This option as an override for `load_config`."""
    if folder and not folder.is_dir() and (must_exist or folder.exists()):
        raise InputError(
            f"{folder} is not a folder; name the one that `streambss enroll` was given"
        )
    return {"voices.folder": folder and folder.absolute()}


def separation(
    speakers: int | None, latency_ms: float | None, dereverb: bool | None, profile: str | None
) -> dict[str, object]:
    """These options as overrides for `load_config`."""
    return {
        "separation.speakers": speakers,
        "separation.latency_ms": latency_ms,
        "separation.dereverb": dereverb,
        "separation.profile": profile,
    }
