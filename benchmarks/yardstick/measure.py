"""From a scene to its scores, and from scores to the figures of a line."""

import argparse

from benchmarks.yardstick import score as still
from benchmarks.yardstick.lifelike import score as lifelike
from benchmarks.yardstick.scenes import Scene
from benchmarks.yardstick.separate import Separated, separate
from benchmarks.yardstick.suites import LIFELIKE

BASELINES = {"microphone": "mix", "dry": "dry"}  # methods that separate nothing, and their files


def measure(scene: Scene, options: argparse.Namespace) -> dict:
    talkers, separated = len(scene.facts["words"]), None
    if options.method in BASELINES:
        streams = scene.read(BASELINES[options.method])
        streams = streams[[0] * talkers] if options.method == "microphone" else streams
    else:
        if options.geometry and "mics_m" not in scene.facts:
            raise SystemExit(f"{scene.folder.name} has no geometry; leave out --geometry")
        geometry = {"positions_m": scene.facts["mics_m"]} if options.geometry else {}
        separated = separate(scene.mix, options, **scene.array, **geometry)
        streams = separated.streams
    result = {"result": separated.result} if separated else {}
    if scene.facts["suite"] not in LIFELIKE:
        return still.score(scene, streams, options.wer) | result
    scores = lifelike.score_audio(scene, streams) | result
    return scores | _beyond_audio(scene, separated, options) if separated else scores


def _beyond_audio(scene: Scene, separated: Separated, options: argparse.Namespace) -> dict:
    scores = {"excess_ids": len(separated.speaker_ids) - len(scene.facts["words"])}
    if options.geometry:
        if separated.directions is None:
            raise SystemExit(f"--method {options.method} wrote no directions.jsonl")
        scores |= lifelike.score_directions(scene, separated.directions)
    if options.wer:
        from benchmarks.yardstick.lifelike.transcript import score_transcript, transcribe

        scores |= score_transcript(scene, transcribe(scene.mix, options.method, options.speakers))
    if options.der:
        from benchmarks.yardstick.lifelike.diarization import score_turns

        scores |= score_turns(scene, separated.rttm)
    return scores


def summarise(scores: list[dict]) -> dict[str, float]:
    """Of scenes from one suite."""
    is_still = "stream_of" in scores[0]
    figures = (still if is_still else lifelike).summarise(scores)
    if results := [s["result"] for s in scores if "result" in s]:
        cpu_s, audio_s = (sum(r[key] for r in results) for key in ("cpu_seconds", "duration_s"))
        figures["cpu_per_audio_s"] = round(cpu_s / audio_s, 4)
        if is_still:
            counted = [len(s["result"]["speakers"]) == len(s["stream_of"]) for s in scores]
            figures["right_count"] = sum(counted)
    return figures
