"""`messl` beside ssspy's cACGMM on one thread, and the wall time of a large bootstrap on all cores.

python -m benchmarks.binaural_speed --speech LibriSpeech/train-clean-5 --responses rooms
"""

import argparse
import subprocess
import sys
import tempfile
import time

import numpy as np
from ssspy.bss.cacgmm import CACGMM
from threadpoolctl import threadpool_limits

from benchmarks.peers import cpu_s
from benchmarks.yardstick.scenes import add_options, scenes
from streambss import separate
from streambss.batch.binaural import SIZES_MS
from streambss.dsp.stft import Stft
from streambss.dsp.whole import analyse

TALKERS, PEER_ITERATIONS, FITS = 3, 30, 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    parser.set_defaults(count=1, seed=0)
    options = parser.parse_args()
    scene = scenes("binaural", options)[-1]
    mix, rate = scene.read(), scene.rate
    spectra = analyse(Stft.of(rate, *SIZES_MS), mix).transpose(1, 2, 0)
    by_channel, peer = np.ascontiguousarray(spectra, complex), CACGMM(TALKERS, record_loss=False)
    with threadpool_limits(1):
        ours_s = cpu_s(lambda: separate(mix.T, rate, method="messl", speakers=TALKERS), 3)
        peer_s = cpu_s(lambda: peer(by_channel, n_iter=PEER_ITERATIONS), 1)
    print(
        f"{mix.shape[1] / rate:.1f} s of audio: messl {ours_s:.2f} CPU s, "
        f"ssspy {peer_s:.2f}, ratio {peer_s / ours_s:.1f}"
    )

    settings = f"--method alinaghi --speakers {TALKERS} --bootstrap {FITS}"
    with tempfile.TemporaryDirectory() as folder:
        command = ["separate", scenes("binaural3", options)[-1].mix, "-o", folder]
        began = time.monotonic()
        subprocess.run([sys.executable, "-m", "streambss", *command, *settings.split()], check=True)
        print(f"{settings}: {time.monotonic() - began:.0f} s from start to exit")


if __name__ == "__main__":
    main()
