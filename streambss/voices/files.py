"""Where the neural model is kept, and the one step that downloads anything."""

import hashlib
import os
from pathlib import Path

from streambss import private
from streambss.errors import StreambssError

REPOSITORY = "csukuangfj/speaker-embedding-models"
REVISION = "0743f301363dec56491a490f6d6cbc9d67f9a3bf"
FILE = "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
SHA256 = "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2"
MOST_BYTES, TIMEOUT_S = 32 << 20, 60


def fetched_model() -> Path:
    return private.data_folder() / "campplus.onnx"


def fetch_model() -> Path:
    """From Hugging Face, or the mirror that HF_ENDPOINT names. No other file is ever kept."""
    from http.client import HTTPException
    from urllib.request import urlopen

    path = fetched_model()
    if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == SHA256:
        return path
    hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    url = f"{hub}/{REPOSITORY}/resolve/{REVISION}/{FILE}"
    advice = "try again, or get it another way and name it in STREAMBSS_VOICE_MODEL"
    try:
        with urlopen(url, timeout=TIMEOUT_S) as response:
            model = response.read(MOST_BYTES)
    except (OSError, ValueError, HTTPException) as error:
        raise StreambssError(f"cannot download {url}: {error}; {advice}") from None
    if hashlib.sha256(model).hexdigest() != SHA256:
        raise StreambssError(f"{url} gave a file with the wrong checksum; {advice}")
    private.make_folder(path.parent)
    private.replace(path, model)
    return path
