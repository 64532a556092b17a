"""How well direct sounds explain a few frames, against the room's background.

Each point's direction is complex angular central Gaussian. The background's shape is given, and a
direct sound's is that plus a steering vector of delays and gains. Sounds are added to the mixture
one by one, each time the one that raises its likelihood most.
"""

import numpy as np

from streambss.dsp import Complex, Real
from streambss.dsp.kernel import kernel
from streambss.dsp.lanes import WIDTH, lanes, load, store, tile

DIRECT = 2.0  # the direct sound's power against the rest, at an onset
PRIORS = 0.1, 0.3, 0.9  # that an onset is a given sound's: the least, the first guess, the most
MOST_ODDS = 1e4  # that one point can give, for real microphones never fit the model so well
AT_ONCE = 2  # sounds; a third is seldom more than chance
ALIKE_GAINS = 0.2  # differ by less than this
ROUNDS = 2  # of EM on a sound's delays and gains

# The frames' directions, of unit mean power; the onset weight of each point; its quadratic form
# under the background's inverse; that inverse; and the bins' radians, evenly spaced.
Window = tuple[Complex, Real, Real, Complex, Real]


@kernel
def cross_spectra(units: Complex, weights: Real, less: Complex, tilt: Real) -> tuple[Complex, Real]:
    """Of a stack of windows: each one's weighted `gcc_phat.pairs`, with `less` taken from every
    point and each bin scaled by `tilt`; and its microphones' gains."""
    stack, frames, mics, bins = units.shape
    cross = np.empty((stack, mics * (mics - 1) // 2, bins), np.complex64)
    levels, gains = np.empty(WIDTH, np.float32), np.zeros((stack, mics), np.float32)
    for s in range(stack):
        for low in range(0, bins, WIDTH):
            for i in range(mics):
                for j in range(i + 1):
                    total = lanes(0)
                    for t in range(frames):
                        point = np.conj(load(units, (s, t, i, low))) * load(units, (s, t, j, low))
                        point -= load(less, (i, j, low)) * (i != j)
                        total += point * load(weights, (s, t, low))
                    if i == j:
                        store(levels, (0,), total)
                        gains[s, i] += levels.sum()
                    else:
                        store(cross, (s, i * (i - 1) // 2 + j, low), total * load(tilt, (low,)))
        gains[s] = np.sqrt(gains[s] / gains[s].mean())
    return cross, gains


@kernel
def _steering(place: Real, radians: Real) -> Complex:
    """`place` is (delays and gains, microphones)."""
    out = np.empty((place.shape[1], len(radians)), np.complex64)
    turn = np.exp(np.complex64(-1j) * place[0] * (radians[1] - radians[0]))
    value = place[1] * np.exp(np.complex64(-1j) * place[0] * radians[0])
    for f in range(len(radians)):
        for m in range(len(out)):
            out[m, f] = value[m]
            value[m] *= turn[m]
    return out


@kernel
def _explain(window: Window, steering: Complex, prior: float, density: Real, shares: Real) -> float:
    """The log-likelihood gained by adding this sound to a mixture of that `density`, which is
    against the background's. Fills in its `shares` of the points."""
    unit, weights, forms, inverse, _ = window
    frames, mics, bins = unit.shape
    probe, ratios = tile(mics), np.empty(bins, np.float32)
    for low in range(0, bins, WIDTH):
        norm, product = lanes(0), lanes(1)
        for i in range(mics):
            probe[i] = lanes(0)
            for j in range(mics):
                probe[i] += load(inverse, (i, j, low)) * np.conj(load(steering, (j, low)))
            norm += np.real(load(steering, (i, low)) * probe[i])
        lift = lanes(1) / (norm * DIRECT + 1)
        for t in range(frames):
            beam = lanes(0)
            for m in range(mics):
                beam += load(unit, (t, m, low)) * probe[m]
            taken = np.real(beam * np.conj(beam)) * lift * DIRECT / (load(forms, (t, low)) + 1e-9)
            left, against = np.maximum(lanes(1) - taken, lift), lanes(1) / lift
            for _ in range(mics):
                against = np.maximum(against * left, 1 / MOST_ODDS)
            chance = load(weights, (t, low)) * prior
            own = chance / against / (load(density, (t, low)) + 1e-9)
            ratio = lanes(1) - chance + own
            store(shares, (t, low), own / ratio)
            product *= ratio
        store(ratios, (low,), product)
    gain = 0.0
    for f in range(0, bins - 1, 2):
        gain += np.log(np.float64(ratios[f]) * ratios[f + 1])
    return gain


@kernel
def _refine(window: Window, steering: Complex, shares: Real, place: Real) -> None:
    """The M step, in place: a Newton step on each microphone's phase against their mean."""
    unit, radians = window[0], window[4]
    frames, mics, bins = unit.shape
    sums, aligned = np.zeros((3, mics, WIDTH), np.complex64), tile(mics)
    for low in range(0, bins, WIDTH):
        omega = load(radians, (low,))
        for t in range(frames):
            mean, share = lanes(0), load(shares, (t, low))
            for m in range(mics):
                aligned[m] = load(unit, (t, m, low)) * np.conj(load(steering, (m, low)))
                mean += aligned[m]
            for m in range(mics):
                cross, point = aligned[m] * np.conj(mean) * share * omega, load(unit, (t, m, low))
                size = np.sqrt(np.real(cross * np.conj(cross))) * omega
                store(sums, (0, m, 0), load(sums, (0, m, 0)) + cross)
                store(sums, (1, m, 0), load(sums, (1, m, 0)) + size)
                store(sums, (2, m, 0), load(sums, (2, m, 0)) + point * np.conj(point) * share)
    mass = shares.sum() + 1e-9
    for m in range(mics):
        place[0, m] -= sums[0, m].sum().imag / (sums[1, m].sum().real + 1e-9)
        place[1, m] = np.sqrt(sums[2, m].sum().real / mass + 1e-6)


@kernel
def _alike(place: Real, other: Real, near: float) -> bool:
    return bool((place[0] - other[0]).std() < near and (place[1] - other[1]).std() < ALIKE_GAINS)


@kernel
def peel(window: Window, places: Real, least: float, near: float) -> tuple[Real, Real, Real]:
    """Of these candidates, those that each gain `least` nepers: their refined delays and gains,
    what they gained, and their (frames, bins) shares. Delays that are `near` are the same sound's.
    The last candidate is a rough one, and is refined before it is compared."""
    weights, radians = window[1], window[4]
    density, found = np.ones_like(weights), np.empty((AT_ONCE, *places.shape[1:]), np.float32)
    gains, shares = np.zeros(AT_ONCE, np.float32), np.zeros((AT_ONCE, *weights.shape), np.float32)
    promise, onsets = np.full(len(places), np.inf), weights.sum()
    for c in range(len(places)):
        for earlier in range(c):
            if _alike(places[c], places[earlier], near / 2):
                promise[c] = 0
    if promise[-1]:
        rough = _steering(places[-1], radians)
        _explain(window, rough, PRIORS[1], density, shares[0])
        _refine(window, rough, shares[0], places[-1])
    steerings = [_steering(place, radians) for place in places]
    for n in range(AT_ONCE):
        for c in range(len(places)):
            if promise[c] > least / 2:
                promise[c] = _explain(window, steerings[c], PRIORS[1], density, shares[n])
        c = int(promise.argmax())
        if promise[c] <= least / 2:
            return found[:n], gains[:n], shares[:n]
        prior, steering, found[n] = PRIORS[1], steerings[c], places[c]
        _explain(window, steering, prior, density, shares[n])
        for _ in range(ROUNDS):
            prior = min(max(shares[n].sum() / onsets, PRIORS[0]), PRIORS[2])
            _refine(window, steering, shares[n], found[n])
            steering = _steering(found[n], radians)
            gains[n] = _explain(window, steering, prior, density, shares[n])
        if gains[n] < least:
            return found[:n], gains[:n], shares[:n]
        density *= (1 - np.float32(prior) * weights) / np.maximum(1 - shares[n], np.float32(1e-5))
        for other in range(len(places)):
            if other == c or _alike(places[other], found[n], near):
                promise[other] = 0
    return found, gains, shares
