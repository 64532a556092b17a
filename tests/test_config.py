from pathlib import Path

import pytest

from streambss.config import KEYS, Config, load_config
from streambss.errors import InputError

ROOT = Path(__file__).parents[1]
CLEAN = "input:\n  device: Café\n  channels: 10\nseparation:\n  dereverb: false\n"


@pytest.fixture
def load(tmp_path):
    def load(content, overrides=None):
        path = tmp_path / "room.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(path, overrides)

    return load


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        "---\n" + CLEAN.replace("\n", "  \n\n") + "...",
        CLEAN.replace("\n", "\t\n\t\n"),
        CLEAN.replace("\n", " \t\r\n").encode("utf-16"),
        CLEAN.replace(": ", ":\t").replace("10", "10\t# all\n\t# of them"),
        CLEAN + "  profile: Full\noutput: {format: F32LE}",
        CLEAN.replace("10", "010").replace("false", "No"),
        CLEAN.replace("10", '"10"').replace("false", "off  # for now"),
        CLEAN + "  speakers:\narray:\n  # seats: {}\n",
        '{"input": {"device": "Café", "channels": 10.0}, "separation": {"dereverb": false}}',
    ],
)
def test_every_way_of_saving_it_means_the_same(load, content):
    expected = Config(input={"device": "Café", "channels": 10}, separation={"dereverb": False})
    assert load(content) == expected


@pytest.mark.parametrize("content", ["", "# nothing yet\n", "---\n"])
def test_an_empty_file_gives_the_defaults(load, content):
    assert load(content) == Config()


def test_a_choice_may_have_capitals(load):
    assert load("separation:\n  profile: Light\t\n").separation.profile == "light"


def test_names_that_look_like_other_types_stay_text(load):
    config = load("input: {device: 2}\narray:\n  seats: {no: 30, 1: 1e2}")
    assert config.input.device == "2"
    assert config.array.seats == {"no": 30, "1": 100}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("separation:\n  speeker: 2", "line 2: unknown key .*'separation.speakers'"),
        ("seperation:\n  speakers: 2", "line 1: .*did you mean 'separation'"),
        ("speakers: 2", "did you mean 'separation.speakers'"),
        ("output:\n  Device: x", "did you mean 'input.device'"),
        ("separation:\n  speakers: yes", "line 2: separation.speakers is 'yes'"),
        ("separation:\n  speakers: 99", "less than or equal to 8"),
        ("separation:\n  latency_ms: nan", "finite"),
        ("separation:\n  speakers:2", "space after each colon"),
        ("separation:\n\tspeakers: 2", "line 2: .*indent with spaces"),
        ("input: {rate: 8000}\ninput: {channels: 2}", "line 2: 'input' appears twice"),
        ("array:\n  microphone_channels: 1, 2", "in brackets"),
        ("array:\n  positions_m:\n  - [0, 0, 0]\n  - [0,5, 0, 0]", "line 4: .*decimal points"),
        ("array:\n  positions_m: [[0, 0]]", r"\[x, y, z\]"),
        ("a: &a [1]\nb: [*a, *a]", "alias"),
        ("state: {folder: ~no-such-user/x}", "home folder"),
        ("- input", "key: value"),
        pytest.param("[" * 5000, "nested", id="deep"),
        pytest.param("#" * 200_000, "over 100 kB", id="huge"),
        (CLEAN.encode("latin-1"), "UTF-8"),
    ],
)
def test_a_mistake_is_named(load, content, message):
    with pytest.raises(InputError, match=f"room.yaml.*{message}"):
        load(content)


def test_options_override_the_file_and_are_checked_too(load):
    overrides = {"input.channels": 4, "input.device": None}
    assert load(CLEAN, overrides).input.model_dump(exclude_defaults=True) == {
        "device": "Café",
        "channels": 4,
    }
    with pytest.raises(InputError, match=r"^input\.channels is 0"):
        load(CLEAN, {"input.channels": 0})


def test_folders_are_relative_to_the_file(load, tmp_path):
    config = load("output: {keys: keys}\nstate: {folder: ~/state}")
    assert (config.output.keys, config.state.folder) == (tmp_path / "keys", Path.home() / "state")


def test_every_key_is_documented():
    page = (ROOT / "docs/configuration.md").read_text()
    assert [key for key in KEYS if f"`{key}`" not in page] == []
