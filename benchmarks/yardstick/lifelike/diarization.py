"""The diarization error of a result's RTTM file. Needs pyannote.metrics."""

from collections.abc import Iterable

from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from benchmarks.yardstick.scenes import Scene

COLLAR_S = 0.25  # as pyannote.metrics counts it: half before and half after each boundary


def score_turns(scene: Scene, rttm: str) -> dict[str, float]:
    """Seconds that are missed, invented or given to the wrong talker, overlaps included."""
    said = _annotation((t["start_s"], t["end_s"], t["talker"]) for t in scene.facts["turns"])
    rows = map(str.split, rttm.splitlines())
    found = _annotation((float(r[3]), float(r[3]) + float(r[4]), r[7]) for r in rows)
    whole = Timeline([said.get_timeline().extent() | found.get_timeline().extent()])
    parts = DiarizationErrorRate(collar=COLLAR_S)(said, found, uem=whole, detailed=True)
    wrong = parts["missed detection"] + parts["false alarm"] + parts["confusion"]
    return {"misattributed": wrong, "attributed": parts["total"]}


def _annotation(turns: Iterable[tuple[float, float, object]]) -> Annotation:
    annotation = Annotation()
    for track, (start_s, end_s, speaker) in enumerate(turns):
        annotation[Segment(start_s, end_s), track] = str(speaker)
    return annotation
