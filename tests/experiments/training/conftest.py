import pytest

from tests.experiments.training.tiny import save_backbone


@pytest.fixture(scope="session")
def bart(tmp_path_factory):
    return save_backbone(tmp_path_factory.mktemp("bart"))


@pytest.fixture(scope="session")
def t5(tmp_path_factory):
    return save_backbone(tmp_path_factory.mktemp("t5"), "t5")
