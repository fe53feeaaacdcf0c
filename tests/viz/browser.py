"""The Chromium on PATH, driven by Playwright."""

import shutil
from contextlib import contextmanager

EXECUTABLE = shutil.which("chromium")
_QUIET = [
    "disable-gpu",
    "disable-quic",
    "no-first-run",
    "disable-background-networking",
    "disable-component-update",
    "disable-sync",
]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = [f"--{flag}" for flag in _QUIET]
        with playwright.chromium.launch(executable_path=EXECUTABLE, args=flags) as browser:
            yield browser
