"""Who gets in, and what a page that misbehaves can cost."""

import asyncio
import base64
import socket
import ssl
import stat
import subprocess
import urllib.request

import aiohttp
import numpy as np
import pytest

from streambss.config import Config, DashboardConfig
from streambss.daemon.dashboard import hosting, server
from streambss.daemon.dashboard.tap import Tap
from streambss.errors import InputError
from streambss.private import runtime_folder
from tests.daemon.dashboard.stage import Stage, link_in
from tests.support import assert_refused, require, streambss, wait_for


def visit(address, token, act=lambda page: page.receive(), **options):
    """Open the live connection, and return what `act` makes of it."""

    async def run():
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(f"{address}/live", **options) as page,
        ):
            await page.send_str(token)
            return await act(page)

    return asyncio.run(run())


@pytest.mark.parametrize("token", ["", "wrong", "é"])
def test_nothing_is_sent_without_the_token(stage, token):
    assert visit(stage.address, token)[:2] == (aiohttp.WSMsgType.CLOSE, server.WRONG_TOKEN)
    assert not stage.tap.watched and not stage.tap.audio


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.example:80", "Origin": "http://127.0.0.1.example:80"},
        {"Origin": "http://site.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_other_sites_are_refused_even_with_the_token(stage, headers):
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        visit(stage.address, stage.token, headers=headers)


@pytest.mark.parametrize("host", ["localhost:9000", "[::1]:9000", "[::1]"])
def test_a_tunnel_may_change_the_name_and_port(stage, host):
    greeting = visit(stage.address, stage.token, headers={"Host": host, "Origin": f"http://{host}"})
    assert greeting.json()["array"]["playback"] == [6]


def test_only_the_page_is_served_and_the_link_is_private(stage):
    with urllib.request.urlopen(stage.address) as response:
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    with pytest.raises(urllib.error.HTTPError, match="404"):
        urllib.request.urlopen(f"{stage.address}/..%2Fserver.py")
    [file] = runtime_folder().glob("*.url")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_sound_is_sent_only_on_request(stage):
    async def listen(page):
        while "pixels" not in (message := await page.receive_json()):
            pass
        assert "sound" not in message
        await page.send_str("99")
        await page.send_str("2")
        while "sound" not in (message := await page.receive_json()):
            pass
        return np.frombuffer(base64.b64decode(message["sound"]), "<f4").reshape(2, -1)

    silent_stream, microphone = visit(stage.address, stage.token, listen)
    assert not silent_stream.any() and microphone.max() == pytest.approx(0.1, abs=0.05)
    wait_for(lambda: not stage.tap.watched)


def test_one_page_too_many_is_turned_away(stage, monkeypatch):
    monkeypatch.setattr(server, "MOST_VIEWERS", 1)

    async def another(page):
        await page.receive()
        return await asyncio.to_thread(visit, stage.address, stage.token)

    assert visit(stage.address, stage.token, another).data == server.CROWDED


def test_a_page_that_stops_reading_is_cut_off(stage, monkeypatch):
    monkeypatch.setattr(server, "TICK_S", 0.001)

    async def stall(page):
        await page.receive()
        wait_for(lambda: stage.tap.watched)
        # This blocks the client's loop, so that nothing is read.
        wait_for(lambda: flood() or not stage.tap.watched, "the cut")

    def flood():
        stage.report(padding="x" * 1_000_000)

    visit(stage.address, stage.token, stall)
    assert "array" in visit(stage.address, stage.token).json()


def test_https(tmp_path):
    require("openssl")
    pem = tmp_path / "dashboard.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    make += " -addext subjectAltName=IP:127.0.0.1 -keyout dashboard.pem -out dashboard.pem"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    hosting.check(DashboardConfig(enabled=True, host="kitchen.example", certificate=pem))
    with Stage(certificate=pem) as stage:
        trust = ssl.create_default_context(cafile=pem)
        assert stage.address.startswith("https://")
        assert "array" in visit(stage.address, stage.token, ssl=trust, origin=stage.address).json()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"host": "kitchen.example"}, "would let the network hear"),
        ({"host": "0.0.0.0"}, "one address"),
        ({"certificate": "absent.pem"}, "PEM"),
        ({"certificate": __file__}, "PEM"),
    ],
)
def test_unsafe_settings_are_refused_before_binding(settings, message):
    with pytest.raises(InputError, match=message):
        hosting.check(DashboardConfig(enabled=True, **settings))


def test_a_port_in_use_gets_one_line(mix_file, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        (config := tmp_path / "room.yaml").write_text(
            f"dashboard:\n port: {other.getsockname()[1]}"
        )
        result = streambss("run", "-c", config, "--input", mix_file, "--dashboard")
    assert_refused(result, "in use", "dashboard.port")


def test_it_is_off_by_default():
    with hosting.serve(Config().dashboard, Tap()):
        assert link_in(runtime_folder()) == ""
