import pytest

from coterie.execution.processes import ProcessPool


@pytest.fixture(scope="module")
def warm():
    """Worker processes that many studies share, which spares starting them for each."""
    with ProcessPool(2) as pool:
        yield pool
