"""What there is to compute on: this machine's cores, and a Dask cluster."""

from importlib import import_module
from typing import Any

import numba

from streambss import extras
from streambss.errors import InputError

CORES: int = numba.config.NUMBA_DEFAULT_NUM_THREADS  # type: ignore[attr-defined]
CONNECT_S = 10


def connect(address: str) -> Any:
    """A `distributed.Client`, for the caller to close."""
    extras.require("cluster")
    distributed = import_module("distributed")
    try:
        distributed.comm.get_address_host_port(address)  # a client is slow to find it malformed
        return distributed.Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {address} ({error}); give one as tcp://HOST:8786"
        ) from None
