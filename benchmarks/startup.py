"""CPU seconds from start to exit of the commands that do little, beside Python's own.

python -m benchmarks.startup
"""

import json
import resource
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path
from statistics import median

import soundfile as sf

from streambss.demo import room
from tests.support import STREAMBSS

RUNS = 5
COMMANDS = [
    "--help",
    "separate --help",
    "presets",
    "status --timeout 0 --connect ipc://absent.sock",
    "check --preset respeaker-usb",
    "separate second.wav -o out --overwrite",
]


def cpu_s(command: list[str], folder: str) -> float:
    """The median of several runs, after one that fills the caches."""
    totals = []
    for _ in range(RUNS + 1):
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if run.stderr:
            raise SystemExit(run.stderr)
        totals.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))
    return median(after - before for before, after in pairwise(totals))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        second = room.mix(room.speech(talkers=2))[: room.RATE]
        sf.write(Path(folder, "second.wav"), second, room.RATE)
        numpy_s = cpu_s([sys.executable, "-c", "import numpy"], folder)
        print(json.dumps({"command": "python -c 'import numpy'", "cpu_s": round(numpy_s, 3)}))
        for command in COMMANDS:
            spent_s = cpu_s([*STREAMBSS, *command.split()], folder)
            figures = {"cpu_s": round(spent_s, 3), "times_numpy": round(spent_s / numpy_s, 1)}
            print(json.dumps({"command": command, **figures}), flush=True)


if __name__ == "__main__":
    main()
