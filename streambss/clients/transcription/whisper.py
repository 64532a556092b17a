"""Whisper in this process, through faster-whisper.

Its `transcribe` would encode the audio again to detect the language, and allows only 224 tokens.
"""

import os
from bisect import bisect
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
from streambss.clients.transcription.window import joined
from streambss.dsp import Real
from streambss.dsp.pauses import pause
from streambss.errors import InputError

RATE, HOP, LONGEST_S = 16000, 160, 30
BEAM = 5
SKIPPED_S = 0.5  # so much speech in a window's clips that got no word is heard again
WORD_S = 0.2  # only this last part of a word's span is sure: it takes in any silence before it
TOKENS_PER_S = 40  # more than anyone says, even in a script that takes a token for each byte
MOST_TOKENS = 440  # with the prompt, the decoder's 448
SHORTEST_HALVED_S = 4.0
SHORTEST_LOOP = 12  # tokens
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

    def __call__(self, clips: Sequence[Clip]) -> list[Line]:
        clips = [
            replace(c, samples=resample_poly(c.samples, RATE, c.rate), rate=RATE) for c in clips
        ]
        voiced_s = {clip: _voiced_s(clip.samples) for clip in clips}
        texts = self._texts([c for c in clips if voiced_s[c]])  # given none, it invents speech
        skipped = [clip for clip, text in texts.items() if not any(map(str.isalnum, text))]
        if len(skipped) < len(texts) and sum(voiced_s[clip] for clip in skipped) >= SKIPPED_S:
            texts |= self._texts(skipped)
        return [replace(clip.line, text=text) for clip, text in texts.items()]

    def _texts(self, clips: list[Clip]) -> dict[Clip, str]:
        texts = dict.fromkeys(clips, "")
        if clips:
            samples, borders_s = joined(clips)
            for time_s, word in self._words(samples, clips[0].line.speaker, bool(borders_s)):
                texts[clips[bisect(borders_s, time_s)]] += word
        return texts

    def _words(self, samples: Real, speaker: int | None, timed: bool) -> list[tuple[float, str]]:
        """Each with a time within it. Audio that Whisper does not get to the end of, because
        it loops or runs out of tokens, is heard again in two halves."""
        whisper, seconds = self._whisper, len(samples) / RATE
        if seconds <= LONGEST_S:
            encoded = whisper.encode(pad_or_trim(whisper.feature_extractor(samples)[:, :-1]))
            tokenizer = self._tokenizer(encoded, speaker, seconds)
            most = min(MOST_TOKENS, round(TOKENS_PER_S * (1 + seconds)))
            tokens = self._decode(encoded, tokenizer, most)
            if len(tokens) < most or seconds < SHORTEST_HALVED_S:
                tokens = tokens if len(tokens) < most else without_loop(tokens)
                if not timed or not tokens:
                    return [(seconds / 2, tokenizer.decode(tokens))]
                [words] = whisper.find_alignment(tokenizer, [tokens], encoded, len(samples) // HOP)
                merge_punctuations(words, OPENING, CLOSING)
                return [(max(w["start"], w["end"] - WORD_S), w["word"]) for w in words]
        cut = pause(samples, RATE, len(samples) // 3, 2 * len(samples) // 3)
        first, second = (self._words(half, speaker, timed) for half in np.split(samples, [cut]))
        return first + [(cut / RATE + time_s, word) for time_s, word in second]

    def _tokenizer(self, encoded: object, speaker: int | None, seconds: float) -> Tokenizer:
        whisper, language = self._whisper, self._language
        if not language:
            odds = {tag.strip("<|>"): p for tag, p in whisper.model.detect_language(encoded)[0]}
            language = self._languages.choose(speaker, odds, seconds)
        return Tokenizer(
            whisper.hf_tokenizer, whisper.model.is_multilingual, "transcribe", language
        )

    def _decode(self, encoded: object, tokenizer: Tokenizer, most: int) -> list[int]:
        [result] = self._whisper.model.generate(
            encoded,
            [[*tokenizer.sot_sequence, tokenizer.no_timestamps]],
            beam_size=BEAM,
            max_length=2 * most,  # CTranslate2 halves it
            suppress_tokens=get_suppressed_tokens(tokenizer, [-1]),
        )
        return list(result.sequences_ids[0])


def _voiced_s(samples: Real) -> float:
    spans = get_speech_timestamps(samples, VadOptions(min_silence_duration_ms=100, speech_pad_ms=0))
    return float(sum(span["end"] - span["start"] for span in spans) / RATE)


def without_loop(tokens: list[int]) -> list[int]:
    """If they end by repeating something over and over, it is left in once."""
    for period in range(1, len(tokens) // 3 + 1):
        end = len(tokens)
        while end > period and tokens[end - 1] == tokens[end - 1 - period]:
            end -= 1
        if len(tokens) - end >= max(2 * period, SHORTEST_LOOP):
            return tokens[:end]
    return tokens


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
