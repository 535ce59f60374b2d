import shutil

import pytest


@pytest.fixture(scope="module")  # Playwright's event loop must be gone before any async test runs
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert chromium, "These tests need Chromium or Chrome on the PATH. `make browser` installs it."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
