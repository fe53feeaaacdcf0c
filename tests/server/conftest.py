import pytest

from tests.server.running import serving


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A server with the default limits, which offers the network triangles.csv."""
    folder = tmp_path_factory.mktemp("server")
    (folder / "networks").mkdir()
    (folder / "networks" / "triangles.csv").write_text(
        "from,to,cost\na,b,1\nb,c,2\nc,a,3\nd,e,4\ne,f,5\nf,d,6\n"
    )
    (folder / "networks" / ".hidden.csv").write_text("a,b\n")
    (folder / "private.csv").write_text("secret,names\n")
    with serving(folder, "--workers", 2, "--networks", folder / "networks") as started:
        yield started


@pytest.fixture
def experiment(server):
    with server.client() as client, client.experiment() as started:
        yield started


@pytest.fixture
def http(server, experiment):
    """Plain HTTP with the token of `experiment`."""
    with server.http(experiment.token) as session:
        yield session
