"""What `streambss doctor` makes of a sample, and how it says so."""

import re

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from streambss.audio.source import Source
from streambss.config import Config
from streambss.doctor import advice, speed
from streambss.doctor.channels import Channel, examine
from streambss.doctor.listening import Sample
from streambss.doctor.order import as_the_engine_takes
from streambss.errors import InputError, StreambssError
from streambss.live.wiring import RATES

BAR_DB, BAR_WIDTH = 80, 12
STYLES = {"microphone": "green", "processed": "yellow", "loopback": "yellow"}  # faults are red


def diagnose(sample: Sample, config: Config, console: Console) -> Config:
    """Prints what it finds, and returns the best configuration that this machine keeps up with."""
    if sample.rate not in RATES:
        raise InputError(f"the sample rate is {sample.rate} Hz; use 8000 to 96000 Hz")
    signals, remarks = as_the_engine_takes(sample, config.array)
    for remark in remarks:
        console.print(remark)
    channels, voiced = examine(signals, sample.rate)
    console.print(_table(channels))
    config = advice.fitted(config, channels)
    if not voiced:
        console.print("Nobody spoke, so a processed channel may have passed. Run again, and talk.")
    if sample.gaps:
        console.print(f"The capture broke off {sample.gaps} times; check the cable and the load.")
    for trial in advice.economies(config):
        with console.status("Timing the engine; the first run compiles it"):
            load = speed.load(trial, len(channels), sample.rate)
        count = len(trial.array.microphone_channels or [])
        setting = (
            f"{count} microphones{'' if trial.separation.dereverb else ', no dereverberation'}"
        )
        verdict = "keeps up" if load < speed.COMFORTABLE else "is too slow"
        console.print(f"With {setting}, this machine {verdict}: {load:.0%} of a core.")
        if load < speed.COMFORTABLE:
            return trial
    raise StreambssError("this machine cannot keep up; use `streambss send` and a faster one")


def _table(channels: list[Channel]) -> Table:
    figures = [Column(name, justify="right") for name in ("Channel", "dBFS", "Peak")]
    table = Table(*figures, Column(no_wrap=True), "Finding", box=None, pad_edge=False)
    for number, (level_db, peak_db, kind, reason) in enumerate(channels):
        bar = "━" * round(BAR_WIDTH * min(1, 1 + level_db / BAR_DB))
        name = f"likely {kind}" if STYLES.get(kind) == "yellow" else kind
        finding = Text.assemble((name, STYLES.get(kind, "red")), f": {reason}" if reason else "")
        levels = (f"{level:.0f}" if level > -200 else "-inf" for level in (level_db, peak_db))
        table.add_row(str(number), *levels, bar, finding)
    return table


def with_device(config: Config, source: Source) -> Config:
    """Names the device that was heard, without the card's number, which shifts."""
    assert source.shape
    name = config.input.device or re.sub(r" \(hw:\d+,\d+\)$", "", source.name)
    heard = {"device": name, "channels": source.shape[0], "rate": source.shape[1]}
    return config.model_copy(update={"input": config.input.model_copy(update=heard)})
