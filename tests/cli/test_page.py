"""The built-in page, in headless Chromium."""

import os
import shutil

import pytest

import toy_models
from chat_server import event
from loopback import free_port, stream_path, until

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30000)

TOKEN = "0123456789abcdef-token"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        assert "ZEROHOP_REQUIRE_BROWSER" not in os.environ
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """The page may throw nothing, and ask nothing of any other server."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    faults, asked = [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on("request", lambda request: asked.append(request.url))

    def go(service):
        page.goto(f"http://127.0.0.1:{service.port}/")
        return page

    yield go
    origin = page.url
    page.close()
    assert faults == []
    assert [url for url in asked if not url.startswith(origin)] == []


def await_picture(page, selector):
    """Until the canvas shows the scenes' grey ground."""
    level = "canvas => canvas.getContext('2d').getImageData(4, canvas.height - 4, 1, 1).data[1]"
    until(lambda: abs(page.locator(selector).evaluate(level) - 60) < 8)


def test_the_page_shows_streams_counts_and_the_slowest_step(
    visit, peers, cpu, camera_clip, tmp_path
):
    toy_models.square_finder(tmp_path / "model.onnx", names=str({0: MARKUP, 1: "green"}))
    model = ["--model", tmp_path / "model.onnx", "--iou", "0.05", "--line", "<i>gate=96,0,96,192"]
    dead = f"dead=rtsp://me:s3cret@127.0.0.1:{free_port()}/"
    service = peers.serve(cpu, dead, *model, "--media-root", camera_clip.parent)
    service.call("POST", "/api/streams", {"source": "camera.mp4", "name": MARKUP, "loop": True})
    page = visit(service)

    expect(page.locator(".tile .name")).to_have_text(["dead", MARKUP])
    await_picture(page, ".tile:nth-child(2) canvas")
    expect(page.locator(".trouble").first).to_contain_text("Offline")
    expect(page.locator("#running")).to_have_text("1 of 2")
    expect(page.locator("#events li").first).to_contain_text(f"{MARKUP} crossed <i>gate out")
    expect(page.locator(".chip")).to_contain_text("<i>gate 0 in")
    expect(page.locator("#pipeline .slowest")).to_have_count(1)
    page.locator(".tile").nth(1).click()
    expect(page.locator("#regions")).to_contain_text(f"{MARKUP}: 0 in")
    assert page.locator("img").count() == 1
    assert "s3cret" not in page.content()

    service.finish()
    expect(page.locator("#banner")).to_have_text("The server does not answer.")


def test_a_description_stays_text(visit, peers, cpu, camera_clip, square_finder, chat_server):
    chat_server.answer = lambda request: [event(MARKUP, reason="stop")]
    describing = ["--describe", "What?", "--describe-model", chat_server.url]
    page = visit(peers.serve(cpu, camera_clip, "--loop", *square_finder, *describing))
    expect(page.locator("#events li").first).to_contain_text(f": {MARKUP} · camera")
    assert page.locator("#events img").count() == 0


def test_regions_are_drawn_with_the_mouse(visit, peers, cpu, camera_clip, square_finder):
    service = peers.serve(cpu, *square_finder, "--media-root", camera_clip.parent)
    page = visit(service)
    page.get_by_role("button", name="Add a stream").click()
    page.get_by_label("Address or file").fill("missing.mp4")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("#add-error")).to_contain_text("media root")
    page.get_by_label("Address or file").fill("camera.mp4")
    page.get_by_label("Repeat a file").check()
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator(".tile .dot.running")).to_be_visible()
    page.locator(".tile").click()
    await_picture(page, "#picture")
    area = page.locator("#sketch").bounding_box()

    def at(x, y):
        return area["x"] + x * area["width"], area["y"] + y * area["height"]

    def saved():
        return service.get(stream_path("camera") + "/regions")

    page.get_by_label("Classes").fill("red")
    page.get_by_role("button", name="Draw a line").click()
    for point in [(0.3, 0.1), (0.3, 0.9)]:
        page.mouse.click(*at(*point))
    expect(page.locator("#regions li")).to_have_count(1)
    page.locator("#region-name").fill("patch")
    page.get_by_role("button", name="Draw a zone").click()
    for point in [(0.5, 0.1), (0.9, 0.1), (0.7, 0.5), (0.5, 0.1)]:
        page.mouse.click(*at(*point))
    expect(page.locator("#regions b")).to_have_text(["line 1", "patch"])
    (line,), (zone,) = saved().values()
    assert (line["classes"], [*line["from"], *line["to"]]) == (
        ["red"],
        pytest.approx([0.3, 0.1, 0.3, 0.9], abs=0.01),
    )
    assert len(zone["corners"]) == 3
    expect(page.locator("#regions li").first).to_contain_text("red: 0 in")

    page.mouse.move(*at(0.7, 0.5))
    page.mouse.down()
    page.mouse.move(*at(0.6, 0.8))
    page.mouse.up()
    until(lambda: saved()["zones"][0]["corners"][2] == pytest.approx([0.6, 0.8], abs=0.01))
    page.get_by_role("button", name="Delete").first.click()
    until(lambda: saved()["lines"] == [])

    page.on("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#empty")).to_be_visible()


def test_the_page_asks_for_the_token(visit, peers, cpu, camera_clip, square_finder):
    page = visit(peers.serve(cpu, camera_clip, "--loop", *square_finder, "--token", TOKEN))
    page.get_by_label("Token").fill(TOKEN)
    page.get_by_role("button", name="Go on").click()
    await_picture(page, ".tile canvas")
    expect(page.locator("#login")).to_be_hidden()
