"""What a user can configure."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    ValidationError,
    ValidationInfo,
)

from streambss.errors import InputError
from streambss.private import data_folder
from streambss.shipped import preset
from streambss.wire import Format, default_endpoint
from streambss.yaml_file import Place, read_yaml


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    try:
        return Path(info.context or ".", path.expanduser())
    except RuntimeError:
        raise ValueError("that home folder is unknown; write the path in full") from None


Location = Annotated[Path, AfterValidator(_beside_config)]
ANY_CASE = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ArrayConfig(Section):
    """What each input channel is. Channels count from 0."""

    microphone_channels: list[NonNegativeInt] | None = None  # None: all but the playback channels
    playback_channels: list[NonNegativeInt] = []
    positions_m: list[tuple[float, float, float]] | None = None
    seats: dict[str, float] = {}  # name: azimuth in degrees; the n-th seat owns the n-th stream


class SeparationConfig(Section):
    """The engine's settings; each is a keyword of `Separator`."""

    speakers: int | None = Field(
        default=None, ge=1, le=8
    )  # the most; None: 4, or as many as microphones
    latency_ms: float = Field(default=16, ge=8, le=2000)
    dereverb: bool = True
    profile: Annotated[Literal["full", "light"], ANY_CASE] = "full"


class InputConfig(Section):
    """The sound device, or a sender on another machine."""

    device: str | None = Field(
        default=None, min_length=1
    )  # part of its name; None: the system's default
    channels: int | None = Field(default=None, ge=1, le=64)  # None: all that it has
    rate: int | None = Field(default=None, ge=8000, le=96000)  # None, or if refused: its own
    wait: bool = False  # for a device that is absent at the start
    receive: str | None = None  # the endpoint for `streambss send`, in place of a device
    sender_keys: Location | None = None


class OutputConfig(Section):
    """The ZeroMQ socket."""

    bind: str = Field(default_factory=default_endpoint)
    format: Annotated[Format, ANY_CASE] = "f32le"
    keys: Location | None = None  # turns CURVE on
    group: str | None = None  # may open an ipc:// socket too
    queue: int = Field(default=1000, ge=100, le=100_000)  # messages held for each slow subscriber


class StateConfig(Section):
    """Where what was learnt about the room is kept between runs."""

    enabled: bool = True
    folder: Location | None = None  # None: the service's or the user's state folder
    interval_s: float = Field(default=300, ge=1)


class VoicesConfig(Section):
    """Those who are known by name."""

    folder: Location | None = None  # None: in the service's or the user's data folder

    @property
    def path(self) -> Path:
        return self.folder or data_folder() / "voices"


class MetricsConfig(Section):
    """Prometheus metrics over HTTP."""

    port: int | None = Field(default=None, ge=1, le=65535)  # None: off
    host: str = Field(default="127.0.0.1", min_length=1)


class DashboardConfig(Section):
    """The web page."""

    enabled: bool = False
    port: int = Field(default=5871, ge=0, le=65535)  # 0: any that is free
    host: str = Field(default="127.0.0.1", min_length=1)
    certificate: Location | None = None  # turns HTTPS on


class Config(Section):
    preset: str | None = None
    input: InputConfig = Field(default_factory=InputConfig)
    array: ArrayConfig = Field(default_factory=ArrayConfig)
    separation: SeparationConfig = Field(default_factory=SeparationConfig)
    output: OutputConfig = Field(default_factory=OutputConfig)
    state: StateConfig = Field(default_factory=StateConfig)
    voices: VoicesConfig = Field(default_factory=VoicesConfig)
    metrics: MetricsConfig = Field(default_factory=MetricsConfig)
    dashboard: DashboardConfig = Field(default_factory=DashboardConfig)

    def engine_options(self) -> dict[str, Any]:
        """The keywords for `Separator`."""
        return {**self.separation.model_dump(), "array": self.array, "voices": self.voices.path}


KEYS = [
    f"{name}.{key}"
    for name, section in Config.__annotations__.items()
    for key in getattr(section, "model_fields", ())
]


def load_config(path: Path | None, overrides: Mapping[str, Any] | None = None) -> Config:
    """A YAML file, or the defaults, under overrides such as {"separation.speakers": 2}.

    An override of None is no override, so command-line options can be passed as they are.
    A "preset", there or in the file, fills in the keys that neither gives.
    """
    tree, lines = read_yaml(path) if path else ({}, {})
    given = {dotted: value for dotted, value in (overrides or {}).items() if value is not None}
    if (name := given.pop("preset", tree.get("preset"))) is not None:
        tree["preset"] = name
        for section, keys in read_yaml(preset(name))[0].items():
            if isinstance(own := tree.get(section, {}), dict):
                tree[section] = keys | own
    for dotted, value in given.items():
        section, key = dotted.split(".")
        if isinstance(tree.setdefault(section, {}), dict):
            tree[section][key] = value
            lines.pop((section, key), None)
    try:
        return Config.model_validate(tree, context=path.parent if path else None)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        line = lines.get(error["loc"][:2])
        where = f"{path}, line {lines.get(error['loc'], line)}: " if line else ""
        raise InputError(where + _explain(error)) from None


def array_config(array: ArrayConfig | Mapping[str, Any] | None) -> ArrayConfig:
    """From the Python API's `array`, which may be a dict of the section's keys."""
    try:
        return Config.model_validate({"array": array or {}}).array
    except ValidationError as invalid:
        raise InputError(_explain(invalid.errors()[0])) from None


def _explain(error: Mapping[str, Any]) -> str:
    place: Place = error["loc"]
    name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)[1:]
    match error["type"]:
        case "extra_forbidden":
            return f"unknown key {name!r}; did you mean {_nearest_key(name)!r}?"
        case "model_type" | "dict_type":
            return f"{name} takes indented `key: value` lines, with a space after each colon"
        case "list_type":
            return f"{name} takes a list in brackets, such as [0, 1]"
        case "missing" | "too_long" | "tuple_type":
            return "each of array.positions_m is [x, y, z] in metres, with decimal points"
    advice = error["msg"].removeprefix("Input ").removeprefix("Value error, ")
    return f"{name} is {error['input']!r:.60} but {advice.partition(', unable to')[0]}"


def _nearest_key(name: str) -> str:
    """A known key's own name counts first, so one in the wrong section is shown its place."""
    section, _, word = name.lower().strip().rpartition(".")
    known = sorted([*KEYS, *Config.model_fields], key=lambda key: key.startswith(f"{section}."))
    by_word = {key.rpartition(".")[2]: key for key in known}
    if close := get_close_matches(word, by_word, n=1):
        return by_word[close[0]]
    return get_close_matches(name, known, n=1, cutoff=0)[0]
