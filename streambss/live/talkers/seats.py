"""Where each talker is, and the named seat that this puts them in."""

from streambss.dsp import Complex
from streambss.live.wiring import Wiring
from streambss.models.direction import direction
from streambss.models.signature import Listener

SEAT_WIDTH_DEG = 30.0  # to each side


def locate(
    sums: Complex, listener: Listener, wiring: Wiring, microphones: list[int]
) -> tuple[float | None, float | None]:
    """A place's azimuth and elevation, as far as the geometry is known and tells them."""
    if (positions := wiring.array.positions_m) is None:
        return None, None
    return direction(sums.sum(axis=0), listener.hertz, [positions[m] for m in microphones])


def seat_at(azimuth_deg: float | None, wiring: Wiring) -> int | None:
    """The number of the nearest seat, which is also its stream's, if one is near."""
    if azimuth_deg is None or not wiring.array.seats:
        return None
    offsets = [abs((azimuth_deg - seat + 180) % 360 - 180) for seat in wiring.array.seats.values()]
    return offsets.index(min(offsets)) if min(offsets) <= SEAT_WIDTH_DEG else None
