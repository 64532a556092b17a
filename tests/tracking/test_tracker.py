from dataclasses import fields

from streambss.tracking.priors import Priors
from tests.tracking.scene import Scene, Sound


def test_a_track_follows_one_sound_and_ends_with_it(seed):
    scene = Scene(seed)
    scene.play(1, Sound(40))
    [track] = scene.tracker.tracks
    scene.play(4, Sound(40, 100))
    assert scene.tracker.tracks == [track]
    scene.play(1)
    assert not scene.tracker.tracks


def test_two_sounds_have_a_track_each(seed):
    scene = Scene(seed)
    scene.play(2, Sound(40), Sound(130))
    assert len(scene.tracker.tracks) == 2


def test_a_faint_measurement_starts_no_track(seed):
    scene = Scene(seed)
    scene.play(2, Sound(40, strength=0.5))
    assert not scene.tracker.tracks


def test_the_priors_stay_few():
    assert len(fields(Priors)) <= 32
