"""A speaker model in ONNX, from (1, frames, 80) of Kaldi's filter bank to one embedding.

It is calibrated for CAM++ (Wang et al. 2023, arXiv 2303.00332).
"""

import hashlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import TINY, Real
from streambss.errors import InputError
from streambss.voices.filterbank import BANDS
from streambss.voices.prints import Calibration, Model

MOST_FRAMES = 600  # more would tell little more, and hold an utterance up


class Neural(Model):
    calibration = Calibration(slope=(87.4, 46.1), offset=(-30.6, -41.3))
    alone_odds, naming_odds = 0.0, 1.0

    def __init__(self, path: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena, options.log_severity_level = False, 4
        try:
            with path.open("rb") as file:
                self.name = f"onnx-{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            self._input = self._session.get_inputs()[0].name
            for frames in (MOST_FRAMES // 10, MOST_FRAMES // 20):
                self._run(np.ones((frames, BANDS), np.float32))
        except OSError as error:
            raise InputError(f"cannot read the voice model {path}: {error.strerror}") from None
        except Exception:  # the runtime's errors have no common base
            raise InputError(
                f"{path} is no voice model; name an ONNX file that takes (1, frames, {BANDS}) of "
                "Kaldi's filter bank, or run: streambss voices fetch"
            ) from None

    def _embed(self, speech: Real, bank: Real, loud: NDArray[np.intp]) -> Real:
        frames = bank[loud[max(0, len(loud) - MOST_FRAMES) // 2 :][:MOST_FRAMES]]
        embedding = self._run(frames - frames.mean(axis=0))
        return embedding / np.float32(np.linalg.norm(embedding) + TINY)

    def _likeness(self, first: Real, second: Real) -> float:
        return float(first @ second / (np.sqrt((first @ first) * (second @ second)) + TINY))

    def _run(self, frames: Real) -> Real:
        [embedding] = self._session.run(None, {self._input: frames[None]})[-1]
        return np.asarray(embedding, np.float32).ravel()
