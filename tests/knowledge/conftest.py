import pytest

from sabart_chat.knowledge.base import KnowledgeBase
from sabart_chat.knowledge.importing.importer import import_file


@pytest.fixture
def kb():
    return KnowledgeBase.open()


@pytest.fixture
def imported(tmp_path):
    """`imported(text)` imports a file with that content as "mine", and gives the report and the base."""

    def load(content, **options):
        path = tmp_path / "triples.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return import_file(path, "mine", **options), KnowledgeBase.open("mine")

    return load
