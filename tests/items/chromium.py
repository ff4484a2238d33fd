"""Saving a page as Chromium's users do."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.outside import missing

FLAGS = [
    *("--no-sandbox", "--no-first-run", "--disable-gpu", "--disable-quic"),
    *("--disable-background-networking", "--disable-component-update", "--password-store=basic"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or missing(f"needs {names[0]}")


def chromium():
    return program("chromium", "chromium-browser", "google-chrome")


def save_single_file(url, title, home):
    """As "Webpage, Single File", once the page has this title. Gives the file."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium(), args=FLAGS).new_page()
        page.goto(url)
        page.wait_for_function("title => document.title == title", arg=title)
        snapshot = page.context.new_cdp_session(page).send("Page.captureSnapshot")
    path = home / f"{title}.mhtml"
    path.write_bytes(snapshot["data"].encode())
    return path


def save_complete(url, title, home):
    """As "Webpage, Complete", which no protocol offers: Ctrl+S is pressed on a virtual screen."""
    xdotool, xvfb, browser = program("xdotool"), program("Xvfb"), chromium()
    with running([xvfb, "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE) as screen:
        display = f":{screen.stdout.readline().decode().strip()}"
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "DISPLAY": display}

        def do(*words):
            done = subprocess.run([xdotool, *words], env=env, capture_output=True, timeout=60)
            return done.stdout.decode().split()

        def window(name):
            return do("search", "--onlyvisible", "--name", name)

        command = [browser, *FLAGS, "--lang=en-US", f"--user-data-dir={home}/profile", url]
        with running(command, env=env):
            (main,) = eventually(lambda: window(title))
            (dialog,) = eventually(
                lambda: window("Save File"), lambda: do("windowfocus", main, "key", "ctrl+s")
            )
            path = home / "Downloads" / f"{title}.html"
            eventually(path.exists, lambda: do("windowfocus", dialog, "key", "alt+s"))
            time.sleep(1)  # Its parts are moved into place one by one.
    return path


@contextmanager
def running(command, **options):
    options |= {"stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGTERM)


def eventually(check, act=lambda: None):
    """Acts again now and then, since a window that has only just appeared drops keys."""
    for _ in range(12):
        act()
        for _ in range(40):
            if found := check():
                return found
            time.sleep(0.2)
    raise TimeoutError("Chromium did not get there")
