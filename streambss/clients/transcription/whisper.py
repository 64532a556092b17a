"""Whisper in this process, through faster-whisper.

Its `transcribe` would encode the audio again to detect the language, and allows only 224 tokens.
"""

import os
import re
from bisect import bisect
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens, merge_punctuations
from faster_whisper.vad import VadOptions, get_speech_timestamps
from scipy.signal import resample_poly

from streambss.clients.transcription.clip import Clip, Line
from streambss.clients.transcription.languages import Languages
from streambss.clients.transcription.window import WINDOW_S, joined
from streambss.dsp import Real
from streambss.dsp.pauses import pause
from streambss.errors import InputError

RATE, HOP, LONGEST_S = 16000, 160, 30
BEAM = 5
TOKENS_PER_S = 40  # more than anyone says, even in a script that takes a token for each byte
MOST_TOKENS = 440  # with the prompt, the decoder's 448
NO_SPEECH, UNSURE = 0.6, -1.0  # Whisper's own test for invented words: chance and log-probability
BRIEF_S = 2.5  # alone, a shorter clip is often misheard
LEADS, LEAD_BYTES = 32, 300  # longer clips that are kept to go before one, and the most text
SKIPPED_S = 0.5  # so much speech that got no word beside other speech is heard again
WORD_S = 0.2  # only this last part of a word's span is sure: it takes in any silence before it
SHORTEST_HALVED_S = 4.0
SHORTEST_LOOP = 24  # tokens; people too say "no, no, no, no"
OPENING, CLOSING = "\"'“¿¡([{-", "\"'.。,\uff0c!\uff01?\uff1f:\uff1a;”)]}、।"


class Whisper:
    times_words = True

    def __init__(self, model: str, language: str | None = None) -> None:
        self._whisper = _load(model)
        known = self._whisper.supported_languages
        if language not in (None, *known):
            raise InputError(f"the model has no language {language!r}; give a code such as en")
        self._language = known[0] if len(known) == 1 else language
        self._languages = Languages()
        self._leads: deque[Clip] = deque(maxlen=LEADS)  # with their text

    def __call__(self, clips: Sequence[Clip]) -> list[Line]:
        voiced_s = {clip: _voiced_s(clip.samples) for clip in map(_resampled, clips)}
        voiced = [clip for clip in voiced_s if voiced_s[clip]]  # given no speech, it invents some
        lead = self._lead(voiced)
        texts = {voiced[0]: self._after(lead, voiced[0])} if lead else self._texts(voiced)
        skipped = [clip for clip in voiced if not any(map(str.isalnum, texts[clip]))]
        if (lead or skipped != voiced) and sum(voiced_s[clip] for clip in skipped) >= SKIPPED_S:
            texts |= self._texts(skipped)
        heard = [
            replace(clip, line=replace(clip.line, text=text))
            for clip, text in texts.items()
            if any(map(str.isalnum, text))
        ]
        self._leads.extend(filter(_can_lead, heard))
        return [clip.line for clip in heard]

    def _lead(self, clips: list[Clip]) -> Clip | None:
        """For one brief clip, a recent longer one in the same voice."""
        if len(clips) != 1 or clips[0].seconds >= BRIEF_S:
            return None
        own = (lead for lead in reversed(self._leads) if lead.line.speaker == clips[0].line.speaker)
        return next(own, None)

    def _after(self, lead: Clip, clip: Clip) -> str:
        """The clip's text, heard after the lead, whose text is given."""
        encoded = self._encode(joined([lead, clip])[0])
        tokenizer = self._tokenizer(encoded, clip.line.speaker, clip.seconds)
        given = tokenizer.encode(lead.line.text)
        tokens = self._decode(encoded, tokenizer, _most_tokens(clip.seconds), given)
        return str(tokenizer.decode(without_loops(tokens))).lstrip(CLOSING)

    def _texts(self, clips: list[Clip]) -> dict[Clip, str]:
        texts = dict.fromkeys(clips, "")
        if clips:
            samples, borders_s = joined(clips)
            for time_s, word in self._words(samples, clips[0].line.speaker, bool(borders_s)):
                texts[clips[bisect(borders_s, time_s)]] += word
        return texts

    def _words(self, samples: Real, speaker: int | None, timed: bool) -> list[tuple[float, str]]:
        """Each with a time within it. Audio that Whisper does not get to the end of, because it
        loops or runs out of tokens, is heard again in two halves."""
        seconds, frames = len(samples) / RATE, len(samples) // HOP
        if seconds <= LONGEST_S:
            encoded, most = self._encode(samples), _most_tokens(seconds)
            tokenizer = self._tokenizer(encoded, speaker, seconds)
            tokens = without_loops(decoded := self._decode(encoded, tokenizer, most))
            if len(tokens) == len(decoded) < most or seconds < SHORTEST_HALVED_S:
                if not timed or not tokens:
                    return [(seconds / 2, tokenizer.decode(tokens))]
                [words] = self._whisper.find_alignment(tokenizer, [tokens], encoded, frames)
                merge_punctuations(words, OPENING, CLOSING)
                return [(max(w["start"], w["end"] - WORD_S), w["word"]) for w in words]
        cut = pause(samples, RATE, len(samples) // 3, 2 * len(samples) // 3)
        first, second = (self._words(half, speaker, timed) for half in np.split(samples, [cut]))
        return first + [(cut / RATE + time_s, word) for time_s, word in second]

    def _encode(self, samples: Real) -> object:
        return self._whisper.encode(pad_or_trim(self._whisper.feature_extractor(samples)[:, :-1]))

    def _tokenizer(self, encoded: object, speaker: int | None, seconds: float) -> Tokenizer:
        model, language = self._whisper.model, self._language
        if not language:
            odds = {tag.strip("<|>"): p for tag, p in model.detect_language(encoded)[0]}
            language = self._languages.choose(speaker, odds, seconds)
        return Tokenizer(self._whisper.hf_tokenizer, model.is_multilingual, "transcribe", language)

    def _decode(
        self, encoded: object, tokenizer: Tokenizer, most: int, given: Sequence[int] = ()
    ) -> list[int]:
        """At most so many tokens, which follow those that are given."""
        [result] = self._whisper.model.generate(
            encoded,
            [[*tokenizer.sot_sequence, tokenizer.no_timestamps, *given]],
            beam_size=BEAM,
            max_length=2 * (len(given) + most),  # CTranslate2 halves it
            suppress_tokens=get_suppressed_tokens(tokenizer, [-1]),
            return_scores=True,
            return_no_speech_prob=True,
        )
        invented = result.no_speech_prob > NO_SPEECH and result.scores[0] < UNSURE
        return [] if invented else list(result.sequences_ids[0][len(given) :])


def _resampled(clip: Clip) -> Clip:
    return replace(clip, samples=resample_poly(clip.samples, RATE, clip.rate), rate=RATE)


def _most_tokens(seconds: float) -> int:
    return min(MOST_TOKENS, round(TOKENS_PER_S * (1 + seconds)))


def _can_lead(clip: Clip) -> bool:
    fits = BRIEF_S <= clip.seconds <= WINDOW_S - BRIEF_S
    return fits and clip.line.speaker is not None and len(clip.line.text.encode()) <= LEAD_BYTES


def _voiced_s(samples: Real) -> float:
    spans = get_speech_timestamps(samples, VadOptions(min_silence_duration_ms=100, speech_pad_ms=0))
    return float(sum(span["end"] - span["start"] for span in spans) / RATE)


def without_loops(tokens: list[int]) -> list[int]:
    """What is repeated over and over is left in once."""

    def once(loop: re.Match[str]) -> str:
        return loop[1] if len(loop[0]) >= SHORTEST_LOOP else loop[0]

    return list(map(ord, re.sub(r"(?s)(.+?)\1{3,}", once, "".join(map(chr, tokens)))))


@cache
def _load(model: str) -> WhisperModel:
    if Path(model).is_absolute() and not Path(model).is_dir():
        raise InputError(f"{model} is no folder; give a model's folder, or a name such as base")
    threads = min(4, max(1, (os.cpu_count() or 1) - 1))  # one core is the daemon's
    try:
        return WhisperModel(model, "cpu", compute_type="int8", cpu_threads=threads)
    except Exception as error:  # the hub's client and CTranslate2 share no base class
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(
            f"cannot load the Whisper model {model!r}: {cause}; "
            "give --model a faster-whisper name or the folder of a converted model"
        ) from None
