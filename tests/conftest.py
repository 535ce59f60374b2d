"""Every test gets its own data folder. The cache, which takes a while to build, is shared."""

import os

import pytest
from click.testing import CliRunner
from hypothesis import settings

from sabart_chat.cli.main import cli

# The tests run side by side, and thread pools that share a core spin against each other.
os.environ.update(SABART_CHAT_THREADS="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _away_from_user_data(pytestconfig, tmp_path_factory):
    os.environ.setdefault("SABART_CHAT_CACHE", str(pytestconfig.cache.mkdir("sabart-chat")))
    os.environ["SABART_CHAT_HOME"] = str(tmp_path_factory.mktemp("session-home"))


@pytest.fixture(autouse=True)
def home(_away_from_user_data, tmp_path, monkeypatch):
    monkeypatch.setenv("SABART_CHAT_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def engine(_away_from_user_data):
    """The real weights on the default backend."""
    from sabart_chat.engine.engine import Engine

    return Engine()


@pytest.fixture
def run():
    """Run the command line in this process. It must succeed unless `fails`, and never raise."""

    def invoke(*arguments, fails=False, input=None):
        result = CliRunner().invoke(cli, [str(a) for a in arguments], input=input, catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result

    return invoke


@pytest.fixture(scope="session")
def bare_engine(_away_from_user_data):
    """The real weights on the default backend, without the guard."""
    from sabart_chat.engine.engine import Engine

    return Engine(guard=False)
