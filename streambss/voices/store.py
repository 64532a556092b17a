"""Those who are enrolled: a private JSON file each, with a name and prints, and no audio."""

import hashlib
import logging
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, NonNegativeFloat

from streambss import private
from streambss.errors import InputError
from streambss.voices.prints import Model, Print

log = logging.getLogger(__name__)

LONGEST_NAME = 64
CLEAR_ODDS = 1.0  # by which a name must beat the next


def checked_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(name) <= LONGEST_NAME or not name.replace("\u200c", "").isprintable():
        raise InputError(
            f"{name!r:.80} is no name; give 1 to {LONGEST_NAME} characters that can be printed"
        )
    return name


class SavedPrint(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    mean: list[float]
    seconds: NonNegativeFloat

    @classmethod
    def of(cls, given: Print) -> "SavedPrint":
        return cls(mean=given.mean.tolist(), seconds=given.seconds)

    def print(self) -> Print:
        return Print(np.array(self.mean, np.float32), self.seconds)


class Enrolled(BaseModel):
    format: Literal[1]
    name: Annotated[str, AfterValidator(checked_name)]
    prints: dict[str, SavedPrint]  # by the model's name


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def stamp(self) -> list[tuple[str, int]]:
        """Changes whenever its people do."""
        stamps = []
        for path in self._files():
            with suppress(OSError):
                stamps.append((path.name, path.stat().st_mtime_ns))
        return stamps

    def everyone(self) -> list[Enrolled]:
        found = (self._read(path) for path in self._files())
        return sorted(filter(None, found), key=lambda person: person.name)

    def check_free(self, name: str) -> None:
        if self._path(name).exists():
            raise InputError(
                f"{name} is enrolled already; choose another name, or first run: "
                "streambss voices forget NAME"
            )

    def add(self, name: str, prints: Mapping[str, Print]) -> None:
        self.check_free(name)
        saved = {model: SavedPrint.of(each) for model, each in prints.items()}
        person = Enrolled(format=1, name=name, prints=saved)
        private.make_folder(self.folder)
        private.replace(self._path(name), person.model_dump_json().encode())

    def rename(self, old: str, new: str) -> None:
        if not (person := self._read(self._find(old))):
            raise InputError(f"the voice of {old} cannot be read; forget it and enrol them again")
        self.add(new, {model: saved.print() for model, saved in person.prints.items()})
        self.forget(old)

    def forget(self, name: str) -> None:
        self._find(name).unlink()

    def _files(self) -> list[Path]:
        with suppress(OSError):
            return sorted(self.folder.glob("*.voice"))
        return []

    def _path(self, name: str) -> Path:
        """A name is text, and never part of a path."""
        digest = hashlib.sha256(checked_name(name).encode()).hexdigest()[:16]
        return self.folder / f"{digest}.voice"

    def _find(self, name: str) -> Path:
        if (path := self._path(name)).exists():
            return path
        for path in self._files():  # a file may have been copied here under any name
            if (person := self._read(path)) and person.name == checked_name(name):
                return path
        raise InputError(f"{name} is not enrolled in {self.folder}; see: streambss voices")

    @staticmethod
    def _read(path: Path) -> Enrolled | None:
        try:
            return Enrolled.model_validate_json(path.read_bytes())
        except OSError as error:
            log.warning("cannot read %s: %s", path, error.strerror)
        except ValueError:
            log.warning("%s is damaged, or from a later release, and is left out", path)
        return None


class Names:
    """The prints of a folder's people, by one model. With no folder, everyone is a stranger."""

    def __init__(self, folder: Path | None, model: Model) -> None:
        self.prints: dict[str, Print] = {}
        self._store, self._model = folder and Store(folder), model
        self._stamp: list[tuple[str, int]] = []
        self.refresh()

    def refresh(self) -> bool:
        """Whether the folder has changed."""
        if not self._store or (stamp := self._store.stamp()) == self._stamp:
            return False
        self._stamp, prints = stamp, {}
        for person in self._store.everyone():
            if saved := person.prints.get(self._model.name):
                prints[person.name] = saved.print()
            else:
                log.warning("%s was enrolled with another voice model; enrol again", person.name)
        self.prints = prints
        return True

    def of(self, voice: Print, among: Mapping[str, Print] | None = None) -> str | None:
        """None for a stranger, and for a voice that is as like one person as another."""
        prints = self.prints if among is None else among
        odds = sorted((self._model.odds(voice, known), name) for name, known in prints.items())
        if not odds or odds[-1][0] < self._model.naming_odds:
            return None
        return odds[-1][1] if len(odds) == 1 or odds[-1][0] > odds[-2][0] + CLEAR_ODDS else None
