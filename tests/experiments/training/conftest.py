import gc

import pytest

from tests.experiments.training.tiny import save_backbone


@pytest.fixture(scope="module", autouse=True)
def _quick_collections():
    """Each stage starts by collecting garbage, which would walk all of torch and transformers every time."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture(scope="session")
def bart(tmp_path_factory):
    return save_backbone(tmp_path_factory.mktemp("bart"))


@pytest.fixture(scope="session")
def t5(tmp_path_factory):
    return save_backbone(tmp_path_factory.mktemp("t5"), "t5")
