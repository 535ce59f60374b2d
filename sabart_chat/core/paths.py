"""Where things live: what the user made, what can be rebuilt, and what ships with the package."""

import os
from importlib.resources import files
from pathlib import Path

import platformdirs

APP_NAME = "sabart-chat"


def data_dir() -> Path:
    """Sessions, studies, imported graphs and the user's own facts."""
    return Path(os.environ.get("SABART_CHAT_HOME") or platformdirs.user_data_dir(APP_NAME)).expanduser()


def cache_dir() -> Path:
    """Only what can be rebuilt: deleting it loses nothing."""
    return Path(os.environ.get("SABART_CHAT_CACHE") or platformdirs.user_cache_dir(APP_NAME)).expanduser()


def shipped_checkpoint() -> Path:
    return Path(str(files("sabart_chat_models")))


def shipped_triples() -> Path:
    return Path(str(files("sabart_chat_kb"))) / "conceptnet4_en.tsv.gz"
