"""Seconds until audio flows: from a start, cold and warm, and from a device's return.

python -m benchmarks.readiness [--starts-only]
"""

import argparse
import json
import time
from statistics import median

import zmq

from benchmarks import rig

RUNS = 3
OUTAGES_S = (2.0, 2.2, 12.4)  # differ, to meet the daemon's retries at different moments


def first_frame_s(socket, since):
    """Until the first frame that was captured after `since` arrives."""
    while json.loads(socket.recv_multipart()[1])["time"] < since:
        pass
    return time.time() - since


def report(name, times_s):
    print(f"{name:<28} median {median(times_s):5.2f} s, longest {max(times_s):5.2f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts-only", action="store_true", help="leave out the outages")
    options = parser.parse_args()
    with rig.sound_server() as server, zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.rcvtimeo, socket.reconnect_ivl = 300_000, 10
        socket.subscribe(b"audio/0/")
        socket.connect(rig.endpoint_of(server))
        cache = {"NUMBA_CACHE_DIR": str(server.folder / "cache")}

        def start_s():
            began = time.time()
            with rig.daemon(server, **cache):
                return first_frame_s(socket, began)

        def recovery_s(fail, mend, outage_s):
            fail()
            time.sleep(outage_s)
            mend()
            return first_frame_s(socket, time.time())

        report("start, cold cache", [start_s()])
        report("start, warm cache", [start_s() for _ in range(RUNS)])
        if options.starts_only:
            return
        with rig.daemon(server, **cache):
            first_frame_s(socket, time.time())
            for name, *outage in [
                ("after an unplug", server.unplug, server.plug),
                ("after a killed sound server", server.kill, server.start),
                ("after a frozen sound server", server.freeze, server.thaw),
            ]:
                report(name, [recovery_s(*outage, outage_s) for outage_s in OUTAGES_S])


if __name__ == "__main__":
    main()
