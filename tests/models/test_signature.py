import numpy as np

from streambss.demo import room
from streambss.models.signature import Listener, Onsets, overlap
from tests.models.sampling import assert_close, noise


def test_a_signature_belongs_to_the_place_and_not_to_the_voice():
    listener, voices = Listener(6, room.RATE), room.speech()[:, :64000]
    heard = [listener.hear(room.mix(voices[[v]], [s]).T) for v, s in [(0, 0), (1, 1), (1, 0)]]
    nothing = np.zeros((2, *listener.background.shape), np.complex64)
    own, other, same_seat = (
        listener.signature(o.sums(np.ones(len(o.half)), nothing)) for o in heard
    )

    def cosine(a, b):
        a, b = a.halves, b.halves
        lengths = overlap(a[0], a[1]).sum() * overlap(b[0], b[1]).sum()
        return overlap(a[0], b[1]).sum() / np.sqrt(lengths)

    assert cosine(own, same_seat) > 0.8
    assert cosine(own, other) < 0.3
    assert own.gains(heard[2]).sum() > 0 > other.gains(heard[2]).sum()


def test_sums_and_gains_follow_their_formulas():
    x, half = noise((30, 4, 64)), np.arange(30) % 7 < 3
    shares, weights = np.maximum(noise((30,), 1).real, 0), np.abs(noise((30, 64), 2))
    onsets, earlier = Onsets(x, weights, weights, half), noise((2, 4, 4, 64), 3)
    sums = np.einsum("ht,tif,tjf->hijf", [shares * half, shares * ~half], x.conj(), x)
    assert_close(onsets.sums(shares, earlier, 0.5), sums + 0.5 * earlier)

    listener = Listener(4, room.RATE)
    listener.hear(noise((4, 3200)).real)
    signature = listener.signature(sums.astype(np.complex64))
    assert np.abs(np.trace(signature.halves, axis1=1, axis2=2)).max() < 1e-4
    other = half.astype(int)
    match = np.einsum("tif,tijf,tjf->tf", x, signature.probes[other], x.conj()).real
    sizes = overlap(signature.halves, signature.halves)[other]
    assert_close(signature.gains(onsets), (2 * match - weights * sizes).sum(axis=1))
