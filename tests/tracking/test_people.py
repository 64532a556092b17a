from tests.tracking.scene import Scene, Sound


def test_a_still_talker_is_announced_once_and_soon(seed):
    scene = Scene(seed)
    scene.play(1.5, Sound(40))
    assert scene.at(40) == (0, 0)
    scene.play(30)
    scene.turns(40, 40)
    assert [name for name, _ in scene.streams.news] == ["joined"]


def test_a_second_of_a_strong_voice_across_a_louder_one_earns_an_id(seed):
    scene = Scene(seed)
    scene.play(3, Sound(40))
    scene.play(1, Sound(40, strength=200, heard=1), Sound(200, strength=70, voicing=3))
    assert scene.ids == [0, 1]


def test_a_walker_keeps_id_and_stream(seed):
    scene = Scene(seed)
    scene.play(8, Sound(0, 160))
    assert (scene.ids, scene.at(160, 10)) == ([0], (0, 0))
    assert 5 <= len(scene.told("moved")) <= 8


def test_a_walker_who_also_walks_in_silence_keeps_id_and_stream(seed):
    scene = Scene(seed)
    for start_deg in 0, 120, 240:
        scene.play(2)
        scene.play(4, Sound(start_deg, start_deg + 80))
        assert (scene.ids, scene.at(start_deg + 80, 10)) == ([0], (0, 0))


def test_someone_who_leans_stays_one_person(seed):
    scene = Scene(seed)
    scene.turns(40, 200, 52, 200, 30, 40)
    assert (scene.ids, scene.at(40)) == ([0, 1], (0, 0))
    assert not scene.told("left")


def test_two_at_once_close_together_are_two(seed):
    scene = Scene(seed)
    scene.play(2, Sound(40))
    scene.play(8, Sound(40), Sound(60))
    assert (scene.ids, scene.at(40), scene.at(60)) == ([0, 1], (0, 0), (1, 1))


def test_a_reflection_that_only_accompanies_a_talker_gets_no_id(seed):
    scene = Scene(seed)
    for _ in range(8):
        scene.play(4, Sound(40), Sound(170, strength=10, heard=0.3))
        scene.play(1)
    assert (scene.ids, scene.at(40)) == ([0], (0, 0))


def test_a_sound_that_is_no_voice_gets_no_id_and_hides_no_talker(seed):
    scene, chime = Scene(seed), Sound(200, strength=60, voicing=-1)
    scene.play(10, chime)
    assert not scene.people.talkers
    scene.play(6, chime, Sound(40))
    assert (scene.ids, scene.at(40)) == ([0], (0, 0))


def test_a_change_of_turn_is_another_person(seed):
    scene = Scene(seed)
    scene.turns(200, 40, 200, 40, 120)
    assert [scene.at(azimuth) for azimuth in (200, 40, 120)] == [(0, 0), (1, 1), (2, 2)]


def test_a_change_of_seat_in_crosstalk_is_the_same_person(seed):
    scene = Scene(seed)
    scene.play(2, Sound(200))
    scene.play(12, Sound(200), Sound(40))
    scene.play(0.5, Sound(200))
    scene.play(6, Sound(200), Sound(120))
    assert (scene.ids, scene.at(200), scene.at(120)) == ([0, 1], (0, 0), (1, 1))


def test_a_listener_keeps_their_id_when_the_array_is_turned_while_another_speaks(seed):
    scene = Scene(seed)
    scene.turns(140, 20, 140)
    scene.play(3, Sound(20))
    scene.play(2, Sound(20, 60))
    scene.turns(60, 180)
    assert (scene.ids, scene.at(180), scene.at(60)) == ([0, 1], (0, 0), (1, 1))


def test_everyone_keeps_their_id_when_the_array_is_turned_before_two_listeners(seed):
    scene = Scene(seed)
    scene.turns(140, 260, 20, 140, 260)
    scene.play(3, Sound(20))
    scene.play(2, Sound(20, 60))
    scene.turns(60, 180, 300)
    assert [scene.at(azimuth) for azimuth in (180, 300, 60)] == [(0, 0), (1, 1), (2, 2)]
    assert scene.ids == [0, 1, 2]
