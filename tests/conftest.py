import gc
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from coterie.evaluation.registry import _measures
from coterie.registry.methods import _methods
from coterie.runtime.work import shrink_thresholds
from tests.processes import local_cluster

# Compiling makes millions of small objects, and the default threshold has them searched again and again.
gc.set_threshold(100_000)

# Seeded and quick; a first example may include a compilation, so there is no deadline.
settings.register_profile(
    "coterie",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("coterie")


@pytest.fixture(scope="module")
def dask_client():
    with local_cluster() as client:
        yield client


@pytest.fixture
def shrink():
    """Return a function that caps all thresholds of work until the test ends."""
    with ExitStack() as stack:
        yield lambda ceiling: stack.enter_context(shrink_thresholds(ceiling))


@pytest.fixture
def own_registrations():
    """Forget the methods and measures that a test registers."""
    yield
    for table in (_methods, _measures):
        for name in [
            name for name, each in table.items() if not each.function.__module__.startswith("coterie.")
        ]:
            del table[name]
