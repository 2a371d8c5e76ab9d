import zlib

import numpy as np
import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "full: needs a download, PyTorch or an optional plugin")
    config.addinivalue_line("markers", "native: the same on every CPU, or too slow to emulate")


@pytest.fixture
def rng(request):
    """Seeded by the test's name."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))


@pytest.fixture(autouse=True)
def quiet_numpy():
    """References meet NaN and infinity on purpose."""
    with np.errstate(all="ignore"):
        yield
