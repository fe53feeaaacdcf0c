import pytest
from hypothesis import HealthCheck, settings

from tests.processes import local_cluster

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
