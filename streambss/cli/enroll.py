import logging
import signal
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from streambss.cli import options
from streambss.cli.console import exit_on, start_logging
from streambss.cli.subscription import subscription
from streambss.errors import InputError, StreambssError, printable

if TYPE_CHECKING:
    from streambss.config import Config
    from streambss.voices.enrolment import Enrolment


def command(
    name: Annotated[str, Argument(help="What to call them.")],
    file: Annotated[
        Path | None,
        Argument(
            help="10 s or more of them alone. Without it: whoever speaks next at the daemon.",
            readable=False,
        ),
    ] = None,
    voices: options.Voices = None,
    config_file: options.ConfigFile = None,
    preset: options.Preset = None,
    connect: options.Connect = None,
    key: options.Key = None,
) -> None:
    """Store a print of someone's voice, so that their speech gets their name."""
    from streambss.config import load_config
    from streambss.voices.choice import best_model
    from streambss.voices.enrolment import Enrolment
    from streambss.voices.spectral import Spectral
    from streambss.voices.store import Names, Store, checked_name

    if file and (connect or key):
        raise InputError("a FILE needs no daemon; leave out --connect and --key")
    config = load_config(config_file, {"preset": preset} | options.voices(voices, must_exist=False))
    name, store, model = checked_name(name), Store(config.voices.path), best_model()
    store.check_free(name)
    enrolment = Enrolment(str(file) if file else "what the daemon heard", model)
    if file:
        start_logging(logging.WARNING)
        exit_on(signal.SIGTERM, signal.SIGHUP, code=1)
        _from_file(enrolment, file, config)
    else:
        _from_daemon(enrolment, name, connect, key)
    prints = enrolment.prints()
    alike = Names(store.folder, model).of(prints[model.name])
    store.add(name, prints)
    print(f"Enrolled {name} from {enrolment.seconds:.0f} s of speech, in {printable(store.folder)}")
    if alike:
        print(f"They sound like {alike}. A voice that fits both gets no name.", file=sys.stderr)
    if isinstance(model, Spectral):
        print(
            "Without the voice model they will often go unnamed; see docs/voices.md",
            file=sys.stderr,
        )


def _from_file(enrolment: "Enrolment", file: Path, config: "Config") -> None:
    import numpy as np

    from streambss.audio.files import open_recording
    from streambss.batch.method import Job
    from streambss.batch.utterances import talkers_of
    from streambss.voices.enrolment import MOST_S

    with open_recording([file]) as recording, TemporaryDirectory(prefix="streambss-") as folder:
        if recording.channels == 1:
            samples = recording.read(round(MOST_S * recording.rate))[:, 0]
            return enrolment.hear(np.nan_to_num(samples, posinf=0, neginf=0), recording.rate)
        talkers = talkers_of(recording, Job((file,), Path(folder), config), lambda seconds: None)
        enrolment.check_alone(t.speaker.turns.seconds for t in talkers if t.speaker.speaker_ids)
        for utterance in max(talkers, key=lambda talker: talker.speaker.turns.seconds):
            if enrolment.seconds < MOST_S:
                enrolment.hear(utterance.samples, utterance.rate)


def _from_daemon(enrolment: "Enrolment", name: str, connect: str | None, key: Path | None) -> None:
    from streambss.voices.enrolment import ENOUGH_S
    from streambss.wire import Event, Utterance

    spoken = Counter[int]()  # samples, by speaker
    with subscription(connect, key, [Utterance]) as subscriber:
        print(f"Let {name} talk alone for about 15 s, and then pause.", file=sys.stderr)
        for message in subscriber:
            match message:
                case Event(type="end" | "restarted"):
                    return
                case Event(type="merged", details={"speaker": gone, "into": kept}):
                    spoken[kept] += spoken.pop(gone, 0)
                case Utterance(speaker=int(speaker), samples=samples, rate=rate):
                    spoken[speaker] += len(samples)
                    enrolment.check_alone(count / rate for count in spoken.values())
                    if spoken[speaker] == max(spoken.values()):
                        enrolment.hear(samples, rate)
                    if enrolment.seconds >= ENOUGH_S:
                        return
                    print(f"{enrolment.seconds:.0f} of {ENOUGH_S:g} s; go on.", file=sys.stderr)
    raise StreambssError("interrupted; nobody was enrolled")
