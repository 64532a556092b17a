import numpy as np
import pytest

from streambss.audio.arrivals import Arrivals

BLOCK_S = 0.008


def losses(arrivals_s, broken_at=None):
    arrivals = Arrivals(BLOCK_S)
    placed = [arrivals.place(at, n == broken_at) for n, at in enumerate(arrivals_s)]
    return {n: lost for n, lost in enumerate(placed) if lost is not None}


def jittery(blocks, drift=0.0):
    jitter = np.random.default_rng(0).exponential(0.002, blocks)
    return np.maximum.accumulate(np.arange(blocks) * BLOCK_S * (1 + drift) + jitter)


@pytest.mark.parametrize("drift", [-1e-3, 0, 1e-3])
def test_jitter_and_a_drifting_clock_are_no_loss(drift):
    assert losses(jittery(50_000, drift)) == {}


def test_a_backlog_that_arrives_whole_is_no_loss():
    arrivals = jittery(1000)
    arrivals[300:400] = arrivals[400]
    assert losses(arrivals) == {}


def test_delivery_in_bursts_is_no_loss():
    assert losses(np.arange(5000) // 50 * 50 * BLOCK_S) == {}


@pytest.mark.parametrize("lost", [2, 10, 1000])
def test_an_unflagged_loss_is_measured_within_half_a_second(lost):
    [(at, found)] = losses(np.delete(jittery(2000), np.s_[500 : 500 + lost])).items()
    assert found == lost
    assert 500 <= at <= 566


def test_a_stall_that_overran_the_buffer_loses_only_the_excess():
    arrivals = jittery(2000)
    arrivals[500:800] = arrivals[800]
    assert list(losses(np.delete(arrivals, np.s_[600:800])).values()) == [200]


def test_a_flagged_break_is_placed_exactly():
    arrivals = np.delete(np.arange(1000) * BLOCK_S, np.s_[500:530])
    assert losses(arrivals, broken_at=500) == {500: 30}
