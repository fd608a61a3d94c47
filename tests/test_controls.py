"""The widgets, driven in a real JupyterLab. PORTRAYAL_SCREENSHOTS names a folder in which to keep pictures."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers.paths import NOTEBOOKS

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
SETTINGS = {
    "notebook-extension/tracker": '{"windowingMode": "none"}',
    "apputils-extension/notification": '{"fetchNews": "false", "checkForUpdates": false}',
}
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A function that opens a notebook, runs it all, and gives the page and its controls."""
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")
    home = tmp_path_factory.mktemp("lab")
    shutil.copytree(NOTEBOOKS, home / "notebooks")
    for name, setting in SETTINGS.items():
        (path := home / f"settings/@jupyterlab/{name}.jupyterlab-settings").parent.mkdir(parents=True)
        path.write_text(setting, encoding="utf-8")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folders = {
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "spaces",
        "PORTRAYAL_TEXTS": "none",
    }
    env = os.environ | {name: str(home / folder) for name, folder in folders.items()}
    env["PATH"] = str(Path(sys.executable).parent) + os.pathsep + env["PATH"]
    options = [
        f"--port={port}",
        "--ip=127.0.0.1",
        "--IdentityProvider.token=test",
        "--allow-root",
        "--no-browser",
    ]
    options += ["--LabApp.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"]
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options], cwd=home, env=env, stderr=subprocess.DEVNULL
    )
    try:
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)

            def open_and_run(name, controls):
                page = browser.new_page(viewport={"width": 1400, "height": 1500})
                page.goto(
                    f"http://127.0.0.1:{port}/lab/workspaces/{name[:2]}/tree/notebooks/{name}?token=test"
                )
                expect(page.locator(".jp-StatusBar-Widget")).to_contain_text("Idle")
                page.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
                expect(page.locator(".widget-vbox")).to_have_count(controls)
                expect(page.locator(".jp-InputPrompt", has_text="[*]")).to_have_count(0)
                return page, page.locator(".widget-vbox").all()

            yield open_and_run
    finally:
        server.terminate()
        server.wait(60)


def check_and_picture(page, control, name):
    expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
    if folder := os.environ.get("PORTRAYAL_SCREENSHOTS"):
        control.scroll_into_view_if_needed()
        page.screenshot(path=Path(folder) / f"{name}.png")


def redraws(control, change):
    picture = control.locator("img")
    before = picture.get_attribute("src")
    change()
    expect(picture).not_to_have_attribute("src", before)
    expect(picture).to_be_visible()


def test_the_controls_of_close_reading(lab):
    page, (passages, card, words) = lab("08_close_reading.ipynb", 3)
    passages.locator("select").nth(0).select_option(label="violent")
    passages.locator("select").nth(1).select_option(label="book: the-late-ship")
    expect(passages.get_by_text("violent (").filter(has_text="the-late-ship")).to_have_count(6)
    expect(passages.locator("mark").first).to_be_visible()
    check_and_picture(page, passages, "passages")

    redraws(card, lambda: card.locator("select").first.select_option(label="the-ferry-house: Elias Webb"))
    expect(card).to_contain_text("Elias Webb, in the-ferry-house.")
    check_and_picture(page, card, "card")

    high = words.locator("input").first
    redraws(words, lambda: (high.fill("sewed, cooked, $x$"), high.press("Enter")))
    check_and_picture(page, words, "words")
    high.fill("")
    high.press("Enter")
    expect(words).to_contain_text("needs a word for its high pole")


def test_the_control_for_two_authors(lab):
    page, (authors,) = lab("09_time_and_authors.ipynb", 1)
    redraws(authors, lambda: authors.locator("select").first.select_option(label="Mark Twain"))
    check_and_picture(page, authors, "authors")
