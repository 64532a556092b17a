"""A speech-to-text server that speaks the Wyoming protocol."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.error import Error

from streambss.clients.transcription.clip import Clip, Line
from streambss.clients.transcription.recogniser import Unavailable
from streambss.clients.transcription.window import joined
from streambss.errors import InputError
from streambss.wire import to_pcm

TIMEOUT_S = 120  # for one utterance; a large model on a small board needs most of it
CHUNK = 4096  # samples


class Wyoming:
    """Connects anew for each utterance, since servers hang up after a transcript."""

    times_words = False

    def __init__(self, uri: str, language: str | None = None) -> None:
        self._uri, self._language = uri, language
        refusal = InputError(f"{uri!r} is no Wyoming address; give tcp://HOST:PORT or unix://PATH")
        if not uri.startswith(("tcp://", "unix://")):
            raise refusal
        try:
            self._client = AsyncClient.from_uri(uri)
        except ValueError:
            raise refusal from None

    def __call__(self, clips: Sequence[Clip]) -> list[Line]:
        try:
            text = asyncio.run(self._ask(joined(clips)[0], clips[0].rate))
            return [replace(clips[0].line, end_s=clips[-1].line.end_s, text=text)]
        except TimeoutError:
            cause = "it does not answer"
        except (OSError, EOFError) as error:
            cause = str(error)
        except (AttributeError, KeyError, TypeError):
            cause = "its answer is not Wyoming"
        raise Unavailable(f"no transcript from {self._uri}: {cause}")

    async def _ask(self, samples: NDArray[np.float32], rate: int) -> str:
        layout = {"rate": rate, "width": 2, "channels": 1}
        async with asyncio.timeout(TIMEOUT_S), self._client as client:
            await client.write_event(Transcribe(language=self._language).event())
            await client.write_event(AudioStart(**layout).event())
            for start in range(0, len(samples), CHUNK):
                audio = to_pcm(samples[start : start + CHUNK], "s16le")
                await client.write_event(AudioChunk(audio=audio, **layout).event())
            await client.write_event(AudioStop().event())
            while event := await client.read_event():
                if Transcript.is_type(event.type):
                    return str(Transcript.from_event(event).text or "")
                if Error.is_type(event.type):
                    raise ConnectionError(f"it reports {Error.from_event(event).text!r}")
        raise ConnectionError("it hung up")
