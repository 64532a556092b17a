"""From what was found to a configuration."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import yaml

from streambss.config import ArrayConfig, Config
from streambss.doctor.channels import Channel
from streambss.errors import InputError
from streambss.live.wiring import MICROPHONES, MOST_PLAYBACK

FEWER = (8, 6, 4, 3, 2)  # microphones to try on a machine that is too slow


def fitted(config: Config, channels: list[Channel]) -> Config:
    """Without the microphones that are none. What the configuration says of the rest stands."""
    array, playback = config.array, config.array.playback_channels
    named = [*(array.microphone_channels or []), *playback]
    if max(named, default=0) >= len(channels):
        raise InputError(
            f"`array` names channel {max(named)}, but the input has {len(channels)}, counted "
            "from 0; check the preset and the array's firmware"
        )
    listed = array.microphone_channels or [n for n in range(len(channels)) if n not in playback]
    kept = [n for n in listed if channels[n].kind in ("microphone", "clipping")]
    if len(kept) < min(MICROPHONES):
        raise InputError(
            "separation needs 2 working microphones, and the input has "
            f"{len(kept)}; check the device, its mute switch and its firmware"
        )
    kept = kept[: max(MICROPHONES)]
    positions = array.positions_m
    if positions and len(positions) == len(listed):
        positions = [positions[listed.index(n)] for n in kept]
    elif positions and len(positions) != len(kept):
        raise InputError(
            f"array.positions_m has {len(positions)} positions for {len(kept)} working "
            "microphones; give one [x, y, z] for each"
        )
    playback = [n for n in playback if channels[n].kind != "duplicate" or n == min(playback)]
    playback += [n for n, c in enumerate(channels) if c.kind == "loopback" and n not in playback]
    return _with(config, kept, positions, playback_channels=playback[:MOST_PLAYBACK])


def economies(config: Config) -> Iterator[Config]:
    """The configuration, and then ever cheaper ones. Dereverberation goes before the last mics."""
    yield config
    microphones, positions = config.array.microphone_channels or [], config.array.positions_m
    for count in FEWER:
        if count < 6 and config.separation.dereverb:
            plain = config.separation.model_copy(update={"dereverb": False})
            yield (config := config.model_copy(update={"separation": plain}))
        if (
            max(len(config.array.seats), config.separation.speakers or 0)
            <= count
            < len(microphones)
        ):
            spread = [n * len(microphones) // count for n in range(count)]
            places = positions and [positions[n] for n in spread]
            yield (config := _with(config, [microphones[n] for n in spread], places))


def as_yaml(config: Config) -> str:
    """Only what differs from the defaults."""
    defaults, tree = Config().model_dump(mode="json"), {}
    for name, section in config.model_dump(mode="json", exclude={"preset"}).items():
        if changed := {key: v for key, v in section.items() if v != defaults[name][key]}:
            tree[name] = changed
    return yaml.dump(tree, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def _with(config: Config, microphones: list[int], positions: Any, **more: Any) -> Config:
    changes = {"microphone_channels": microphones, "positions_m": positions, **more}
    array = ArrayConfig(**config.array.model_dump() | changes)
    return config.model_copy(update={"array": array})


class _Dumper(yaml.SafeDumper):
    """Lists of numbers go on one line."""


_Dumper.add_representer(
    list,
    lambda dumper, items: dumper.represent_sequence(
        "tag:yaml.org,2002:seq", items, flow_style=np.ndim(items) == 1
    ),
)
