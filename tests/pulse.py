"""A private PulseAudio server whose null sink stands in for a microphone array.

PortAudio reads the sink's monitor, as the device "array", paced and bit-exact.
"""

import os
import signal
import subprocess

from tests.support import wait_for

DEVICE = "array"
# The sink and the player must both use this order, or channels are silently mixed.
POSITIONS = "front-left front-right rear-left rear-right front-center lfe side-left side-right"


class PulseServer:
    """Give `env` to every process that should see the server."""

    def __init__(self, folder, channels=6, rate=16000):
        self.folder, self.channels, self.rate = folder, channels, rate
        self.process = None
        positions = POSITIONS.split()[:channels]
        if channels in (3, 7):  # ALSA has no such layouts, and asks for one fewer and a spare
            positions[-1] = "aux0"
        self._map = ",".join(positions)
        self.env = os.environ | {
            "HOME": str(folder),
            "XDG_RUNTIME_DIR": str(folder),
            "XDG_CONFIG_HOME": str(folder),
            "PULSE_SERVER": f"unix:{folder}/pulse.sock",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
        }
        (folder / ".asoundrc").write_text(
            f'pcm.{DEVICE} {{ type pulse device {DEVICE}.monitor hint.description "array" }}\n'
        )

    def start(self):
        options = "-n --daemonize=no --exit-idle-time=-1 --use-pid-file=no --disable-shm=yes"
        options += " --realtime=no --high-priority=no --log-level=error"
        socket = f"module-native-protocol-unix socket={self.folder}/pulse.sock auth-anonymous=1"
        self.process = subprocess.Popen(
            ["pulseaudio", *options.split(), "-L", socket], env=self.env, stderr=subprocess.DEVNULL
        )
        wait_for(lambda: self.pactl("info", check=False), "PulseAudio")
        self.plug()

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def plug(self):
        sink = f"sink_name={DEVICE} rate={self.rate} channels={self.channels} format=s16le"
        sink += f" channel_map={self._map} norewinds=1"
        self._module = self.pactl("load-module", "module-null-sink", *sink.split()).strip()

    def unplug(self):
        self.pactl("unload-module", self._module)

    def pactl(self, *arguments, check=True):
        return subprocess.run(
            ["pactl", *arguments], env=self.env, capture_output=True, text=True, check=check
        ).stdout

    def play(self, path):
        """Start playing a file into the array; returns the player's process."""
        command = ["paplay", "-d", DEVICE, f"--channel-map={self._map}", str(path)]
        return subprocess.Popen(command, env=self.env)
