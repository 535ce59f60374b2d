import subprocess
import sys

import pytest

from tests.studies.building import NAME


@pytest.fixture
def visit(browser):
    """`visit(url)` is a page with `.requests`. Any script error or alert in it fails the test."""
    contexts, faults = [], []

    def open_page(url, **device):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.requests = []
        page.on("request", lambda request: page.requests.append(request))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(url)
        if url.startswith("file:"):  # a packet first reads what the browser has kept
            page.wait_for_selector("main > section:visible")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def serve():
    """`serve(count)` runs `study serve` on a free port, and gives the process and its first links."""
    started = []

    def start(count=1, port=0):
        command = [sys.executable, "-m", "sabart_chat", "study", "serve", NAME, "--port", str(port)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return started[-1], [started[-1].stdout.readline().split()[1] for _ in range(count)]

    yield start
    for process in started:
        process.kill()
        process.communicate()
