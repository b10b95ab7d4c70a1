import pytest

from tests.contract.mirrors.vaults import Vault


@pytest.fixture
def vault(tmp_path, graph):
    return Vault(tmp_path / "vault", graph)
