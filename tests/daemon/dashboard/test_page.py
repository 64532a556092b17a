"""The page, in real Chromium."""

import os
import pty
import re
import signal
import subprocess

import pytest
from playwright.sync_api import expect

from streambss.live.output import Label
from streambss.private import runtime_folder
from tests.daemon.dashboard.browser import chromium
from tests.daemon.dashboard.stage import MARKUP, MICROPHONE_HZ, STREAM_HZ, Stage, link_in
from tests.support import PATIENCE_S, STREAMBSS, require, wait_for

LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 360, "height": 740}
# How far up the brightest pixel of a canvas's last column is, from 0 to 1; null if it is dark.
BRIGHTEST = """canvas => {
  const {data} = canvas.getContext("2d").getImageData(canvas.width - 1, 0, 1, canvas.height);
  const greens = data.filter((_, n) => n % 4 === 1), most = Math.max(...greens);
  return most > 100 ? 1 - greens.indexOf(most) / canvas.height : null;
}"""
# Listens in on whatever the page sends to the loudspeaker.
EAVESDROP = """
  const connect = AudioNode.prototype.connect;
  AudioNode.prototype.connect = function (target, ...rest) {
    if (target instanceof AudioDestinationNode) {
      connect.call(this, window.ear = new AnalyserNode(this.context, {smoothingTimeConstant: 0}));
    }
    return connect.call(this, target, ...rest);
  };
  window.pitches = () => {
    const levels = new Float32Array(ear.frequencyBinCount);
    ear.getFloatFrequencyData(levels);
    const hz = n => Math.round(n * ear.context.sampleRate / ear.fftSize / 100) * 100;
    return [...new Set([...levels.keys()].filter(n => levels[n] > -50).map(hz))];
  };
"""


@pytest.fixture(scope="module")
def browser():
    require("chromium")
    expect.set_options(timeout=1000 * PATIENCE_S)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """It must raise no error, and ask nothing of any other site."""
    errors, sites = [], set()
    with browser.new_context(viewport=LAPTOP) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
        page.on("request", lambda request: sites.add(request.url.split("/")[2].partition(":")[0]))
        yield page
    assert (errors, sites) == ([], {"127.0.0.1"})


def test_each_track_shows_its_own_sound_and_names_stay_text(page, stage):
    page.goto(stage.link)
    expect(page.locator(".track b")).to_have_text(["Microphone", MARKUP, "Speaker 4"])
    expect(page.locator(".track small").last).to_have_text("Stream 1 · 180° · ↑20°")
    expect(page.locator("#input")).to_have_text(MARKUP)
    assert page.locator("img").count() == 0
    assert stage.token not in page.url

    def heights():
        return [canvas.evaluate(BRIGHTEST) for canvas in page.locator("canvas").all()]

    wait_for(lambda: heights() == pytest.approx([0.19, 0.65, None], abs=0.04), "the spectrograms")
    for meter, level in zip(page.locator(".track .meter").all(), (-23, -23, -70), strict=True):
        expect(meter).to_have_attribute("aria-valuenow", str(level))

    dial = page.locator("#dial circle").first.bounding_box()
    above, left = (dot.bounding_box() for dot in page.locator("#bearings circle").all())
    assert above["y"] < dial["y"] + dial["height"] / 4 and left["x"] < dial["x"] + dial["width"] / 4

    stage.labels = (Label(), Label(5))
    expect(page.locator(".track b")).to_have_text(["Microphone", "Free", "Speaker 5"])
    expect(page.locator("#bearings circle")).to_have_count(0)


def test_the_timeline_holds_what_was_said_before_the_page_opened(page, stage):
    for stream, start_s, end_s in (0, 30, 45), (1, 40, 50), (0, 52, 55):
        stage.tell("speech_start", start_s, stream=stream, **stage.labels[stream].fields())
        stage.tell("speech_end", end_s, stream=stream, **stage.labels[stream].fields())
    page.goto(stage.link)
    page.select_option("#span", "300")
    expect(page.locator(".lane b")).to_have_text([MARKUP, "Speaker 4"])
    expect(page.locator(".lane small")).to_have_text(["0:18", "0:10"])
    stage.tell("gap", 56, samples=48000)
    lost = page.locator(".lost").first
    wait_for(lambda: lost.evaluate("path => path.getBBox().width") == pytest.approx(3 / 300, 0.01))


def test_the_timeline_follows_merges_and_names(page, stage):
    for speaker, start_s in (0, 30), (4, 40), (5, 50):
        stage.tell("speech_start", start_s, stream=0, **Label(speaker, "door").fields())
        stage.tell("speech_end", start_s + 5, stream=0, **Label(speaker, "door").fields())
    page.goto(stage.link)
    page.select_option("#span", "300")
    expect(page.locator(".lane b")).to_have_text(["door"] * 3)
    stage.tell("merged", 56, speaker=5, into=0, name=None)
    stage.tell("named", 57, speaker=4, name=MARKUP)
    expect(page.locator(".lane b")).to_have_text(["door", MARKUP])
    expect(page.locator(".lane small")).to_have_text(["0:10", "0:05"])


def test_faults_and_load_are_shown(page, stage):
    page.goto(stage.link)
    expect(page.locator("#state")).to_have_text("Healthy")
    stage.report(healthy=False, problems=[MARKUP], faults={0: "silent"}, load=0.93)
    expect(page.locator("#problems li")).to_have_text([MARKUP])
    expect(page.locator(".channel small")).to_have_text(["silent", *["ok"] * 5, "playback"])
    expect(page.locator("#load .fault dd")).to_have_text(["93 %"])
    expect(page.locator(".track small").first).to_have_text("Raw · channel 1")
    stage.report(levels_db=[-35.0] + [-150.0] * 6)
    expect(page.locator(".channel small")).to_have_text(["ok", *["no sound"] * 5, "playback"])


def test_a_stream_is_heard_against_the_raw_microphone(page, stage):
    page.add_init_script(EAVESDROP)
    page.goto(stage.link)
    page.get_by_label("Listen to stream 0").click()
    wait_for(lambda: page.evaluate("pitches()") == [STREAM_HZ], "the stream")
    page.get_by_text("Raw microphone").click()
    wait_for(lambda: page.evaluate("pitches()") == [MICROPHONE_HZ], "the microphone")
    page.get_by_text("Stop").click()
    wait_for(lambda: page.evaluate("ear.context.state") == "closed")


@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_it_fits_the_screen(page, stage, screen):
    stage.tell("speech_start", 50, stream=0, **stage.labels[0].fields())
    page.set_viewport_size(screen)
    page.goto(stage.link)
    expect(page.locator(".lane")).to_be_visible()
    expect(page.locator("canvas")).to_have_count(3)
    size = page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]")
    assert size[0] <= screen["width"] and (screen is PHONE or size[1] <= screen["height"])


def test_a_page_needs_the_link_of_this_run(page):
    with Stage() as first:
        page.goto(first.address)
        expect(page.locator("#state")).to_have_text("Locked")
        expect(page.locator("main")).to_be_hidden()
        page.goto(first.link)
        expect(page.locator("#state")).to_have_text("Healthy")
        page.reload()
        expect(page.locator("#state")).to_have_text("Healthy")
    expect(page.locator("#state")).to_have_text("Reconnecting")
    with Stage(port=int(first.address.rpartition(":")[2])):
        expect(page.locator("#state")).to_have_text("Locked")


def test_the_demo_gives_its_link_to_the_terminal_and_shows_its_talkers(page, tmp_path):
    terminal, its_end = pty.openpty()
    command = [*STREAMBSS, "demo", "--dashboard"]
    with subprocess.Popen(command, stdout=its_end, stderr=subprocess.PIPE, cwd=tmp_path) as demo:
        try:
            page.goto(link := wait_for(lambda: link_in(runtime_folder()), "the link"))
            expect(page.locator(".lane b").nth(1)).to_have_text(re.compile(r"Speaker \d"))
            expect(page.locator(".channel small")).to_have_text(["ok"] * 6)
            assert link.encode() in os.read(terminal, 4096)
        finally:
            demo.send_signal(signal.SIGINT)
        log = demo.stderr.read().decode()
    assert demo.returncode == 0, log
    assert "dashboard's link is in" in log and link.partition("#")[2] not in log
    assert link_in(runtime_folder()) == "" and not any(tmp_path.iterdir())
