import numpy as np
import pytest

from streambss.models import masking


def model(size, classes=4, frames=7, bins=5):
    rng = np.random.default_rng(size)

    def normal(*shape):
        return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)).astype(np.complex64)

    roots = normal(classes, size, size, bins)
    shapes = masking.normalised(np.einsum("kaif,kajf->kijf", roots.conj(), roots))
    masks, forms = rng.uniform(0.1, 1, (2, classes, frames, bins)).astype(np.float32)
    return normal(frames, size, bins), shapes, masks, forms


def slow_wiener(spectra, shapes, masks, forms, ears, rounds):
    """The textbook filter and the multiplicative update of the variances, point by point."""
    frames, size, bins = spectra.shape
    out = np.zeros((frames, len(shapes), bins), complex)
    for t, f in np.ndindex(frames, bins):
        x, spatial = spectra[t, :, f], shapes[..., f] + masking.LOADING * np.eye(size)
        variances = masks[:, t, f] * forms[:, t, f] / size + masking.LEAST_VARIANCE
        variances[-1] *= masking.ROOM_WEIGHT
        for _ in range(rounds):
            inverse = np.linalg.inv(np.tensordot(variances, spatial, 1))
            y = x @ inverse / np.linalg.norm(x)
            ratios = [(y @ r @ y.conj() / np.trace(inverse @ r)).real for r in spatial]
            variances = variances * np.sqrt(ratios) + masking.LEAST_VARIANCE
        y = x @ np.linalg.inv(np.tensordot(variances, spatial, 1))
        out[t, :, f] = [
            v * y @ r[:, e] for v, r, e in zip(variances, spatial, [*ears, 0], strict=True)
        ]
    return out


@pytest.mark.parametrize(("size", "rounds"), [(2, 0), (2, 2), (3, 1)])
def test_the_wiener_filter_is_the_textbook_one(size, rounds, monkeypatch):
    monkeypatch.setattr(masking, "PIECE", 50)
    given = *model(size), [1, 0, 1], rounds
    np.testing.assert_allclose(masking.wiener(*given), slow_wiener(*given), atol=2e-4)


def test_the_classes_add_up_to_the_microphone():
    spectra, *rest = model(3)
    parts = masking.wiener(spectra, *rest, [0, 0, 0], 2)
    np.testing.assert_allclose(parts.sum(axis=1), spectra[:, 0], atol=1e-3)
