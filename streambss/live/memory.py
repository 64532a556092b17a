"""Statistics that are forgotten per talker and per second of their speech, not of the clock."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np

from streambss.dsp import Complex, Real
from streambss.dsp.kernel import kernel, packed

Shares = Mapping[Any, float]


@dataclass(frozen=True)
class Sum:
    matrices: Complex
    seconds: float


@kernel
def _blend(total: Real, kept: float, part: Real, share: float) -> None:
    for n in range(len(total)):
        total[n] = total[n] * np.float32(kept) + part[n] * np.float32(share)


def blend(total: Sum, kept: float, part: Sum, share: float) -> Sum:
    """kept x total + share x part, in one pass over memory, which overwrites `total`."""
    if total is NOTHING:
        return Sum(
            (part.matrices.view(np.float32) * np.float32(share)).view(np.complex64),
            share * part.seconds,
        )
    floats = [each.matrices.reshape(-1).view(np.float32) for each in (total, part)]
    _blend(floats[0], float(kept), floats[1], float(share))
    return Sum(total.matrices, kept * total.seconds + share * part.seconds)


NOTHING = Sum(np.zeros((), np.complex64), 0.0)


class Memory:
    """One sum per owner, of the stretches in which they spoke. A monologue by one talker thus
    never wears away what is known of the others."""

    def __init__(self, span_s: float) -> None:
        self.sums: dict[Hashable, Sum] = {}
        self.span_s = span_s
        self._recent: tuple[Sum, Shares] = NOTHING, {}

    @property
    def seconds(self) -> float:
        return sum(own.seconds for own in self.sums.values())

    def add(self, part: Sum, shares: Shares) -> None:
        self._add(self.sums, part, shares)

    def hold(self, part: Sum, shares: Shares) -> None:
        """Note a recent part, which will come again."""
        self._recent = part, shares

    def everything(self) -> dict[Hashable, Sum]:
        """The sums as they would be if the recent part never came again."""
        sums = {owner: blend(NOTHING, 0, own, 1) for owner, own in self.sums.items()}
        self._add(sums, *self._recent)
        return sums

    def total(self, weights: Shares = MappingProxyType({}), spare: Complex | None = None) -> Sum:
        """Into `spare`, if there is an array to spare: fresh memory costs more than the sum."""
        total = NOTHING if spare is None else Sum(spare, 0.0)
        for n, (owner, own) in enumerate(self.sums.items()):
            total = blend(total, n > 0, own, weights.get(owner, 1))
        return total

    def fade(self, owner: Hashable, kept: float) -> None:
        if owner in self.sums:
            self.sums[owner] = blend(NOTHING, 0, self.sums[owner], kept)

    def keep(self, owners: Sequence[Hashable]) -> None:
        self.sums = {owner: total for owner, total in self.sums.items() if owner in owners}
        self._recent = NOTHING, {}

    def change(self, function: Callable[[Complex], Complex]) -> None:
        self.sums = {
            o: Sum(packed(function(total.matrices)), total.seconds)
            for o, total in self.sums.items()
        }
        self._recent = NOTHING, {}

    def _add(self, sums: dict[Hashable, Sum], part: Sum, shares: Shares) -> None:
        for owner, share in shares.items():
            if seconds := share * part.seconds:
                kept = float(np.exp(-seconds / self.span_s))
                sums[owner] = blend(sums.get(owner, NOTHING), kept, part, share)
