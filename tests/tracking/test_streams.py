from tests.tracking.scene import Scene, Sound


def test_six_people_on_four_streams_keep_six_ids(seed):
    scene = Scene(seed)
    for speaker in [*range(6), 0, 3, 1, 5, 2, 4, 0]:
        scene.turns(60 * speaker)
        assert scene.at(60 * speaker)[1] == speaker
    assert scene.ids == [*range(6)]
    assert set(scene.told("left", "reason")) == {"displaced"}


def test_nobody_loses_a_stream_in_mid_sentence(seed):
    scene = Scene(seed, streams=1)
    scene.play(2, Sound(40))
    labels = scene.play(6, Sound(40), Sound(200, strength=60))
    assert {label.speaker for (label,) in labels} == {0}
    scene.play(3, Sound(200))
    assert scene.at(200) == (0, 1)


def test_the_longest_silent_gives_way(seed):
    scene = Scene(seed, streams=2)
    scene.turns(40, 160, 40, 280)
    assert (scene.at(40), scene.at(280), scene.told("left")) == ((0, 0), (1, 2), [1])


def test_seats_own_their_streams_and_strangers_take_the_others(seed):
    scene = Scene(seed, seats={"door": 350, "window": 120})
    scene.turns(240, 125, 5)
    assert [scene.at(azimuth) for azimuth in (240, 125, 5)] == [(2, 0), (1, 1), (0, 2)]
    assert [label.seat for label in scene.streams.labels()] == ["door", "window", None, None]


def test_a_seat_that_was_lent_is_taken_back_at_a_pause(seed):
    scene = Scene(seed, streams=2, seats={"door": 0})
    scene.turns(120, 240)
    scene.play(1, Sound(240))
    scene.play(4, Sound(240), Sound(0))
    assert (scene.at(240), scene.at(0)) == ((0, 1), (1, 2))
    assert scene.streams.labels()[1].seat == "door"
    scene.play(3)
    assert scene.at(0) == (0, 2)
