"""The capture process: the only part of the daemon that touches PortAudio.

A stream whose sound server froze can be neither read nor closed, but a process can be killed.
It also has an interpreter lock of its own, so nothing that the daemon does makes it miss a block.
It reports `Absent` until it has `Found` the device, is told the block size, and sends `Block`s.
"""

import pickle
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NamedTuple

from streambss.audio import portaudio
from streambss.errors import InputError

RESCAN_S = 0.5


class Request(NamedTuple):
    device: str | None
    channels: int | None
    rate: int | None
    insist: bool = False  # on this rate, even if the device has another of its own


class Found(NamedTuple):
    name: str
    channels: int
    rate: int


class Absent(NamedTuple):
    reason: str


Block = tuple[float, bool, bytes]  # `clock()` when it was read; overflow flag; float32 samples


def clock() -> float:
    """The same in every process. On Linux it counts the time spent suspended too."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


def main() -> None:
    orders, reports = Connection(0, writable=False), Connection(int(sys.argv[1]), readable=False)
    with suppress(BrokenPipeError, EOFError):  # the daemon is gone
        try:
            _capture(orders, reports)
        except InputError as error:
            reports.send(error)
        except portaudio.sounddevice().PortAudioError as error:
            reports.send(Absent(f"the sound system failed ({error.args[0]})"))


def _capture(orders: Connection, reports: Connection) -> None:
    request = orders.recv()
    while True:
        try:
            device = portaudio.choose(portaudio.input_devices(), request.device)
            found = negotiate(device, request)
            break
        except LookupError as error:
            reports.send(Absent(str(error)))
        time.sleep(RESCAN_S)
        portaudio.rescan()
    reports.send(found)
    block = orders.recv()
    stream = portaudio.open_stream(device, found.channels, found.rate, block)
    stream.start()
    while True:
        samples, overflowed = stream.read(block)
        reports.send_bytes(pickle.dumps((clock(), overflowed, bytes(samples))))  # `send`, cheaper


def negotiate(device: portaudio.InputDevice, request: Request) -> Found:
    if request.channels is None and device.virtual:
        raise InputError(
            f"{device.name!r} does not say how many channels it really has; "
            "give --channels or input.channels"
        )
    channels = request.channels or device.channels
    if channels > device.channels:
        raise LookupError(
            f"{device.name!r} has {device.channels} input channels, not {channels}; "
            "check input.channels and the array's firmware"
        )
    sd, wanted = portaudio.sounddevice(), request.rate or device.rate
    for rate in [wanted] if request.insist else [wanted, device.rate]:
        try:
            sd.check_input_settings(device.number, channels, "float32", samplerate=rate)
            return Found(device.name, channels, rate)
        except sd.PortAudioError as error:
            reason = error.args[0]
    raise LookupError(
        f"cannot open {device.name!r} with {channels} channels at {rate} Hz ({reason}); "
        "check that it is plugged in and that no other program uses it"
    )
