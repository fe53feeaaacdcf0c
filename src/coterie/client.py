"""Experiments on a `coterie serve` server, with the calls, results and errors of local ones."""

import json
import os
import weakref
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from typing import Any, Self
from urllib.parse import quote, urlsplit

import numpy as np

from coterie.core.clustering import Clustering
from coterie.core.coerce import ClusteringLike, as_clustering
from coterie.core.convert import GraphLike, as_graph, shown_graph
from coterie.core.errors import InputError
from coterie.core.extras import require_extra
from coterie.core.graph import Graph
from coterie.core.progress import Progress
from coterie.core.registry import find_method, method_names
from coterie.core.seeds import get_seed, resolve_seed
from coterie.evaluation.contingency import as_pair
from coterie.evaluation.results import Comparison, Evaluation
from coterie.readwrite.graphs import read_graph
from coterie.readwrite.output import write_bytes
from coterie.readwrite.source import PathLike
from coterie.readwrite.values import UnstorableError, encode
from coterie.wire.errors import ERRORS, ServerError
from coterie.wire.graphs import pack_graph, unpack_graph
from coterie.wire.hosts import is_loopback
from coterie.wire.results import unpack_clustering, unpack_scores

__all__ = ["Client", "Experiment", "Job", "ServerError"]

_SECONDS_TO_CONNECT = 30
_FIRST_WAIT = 0.25  # Ctrl-C can cancel a job only once its id is known.
_LATER_WAITS = 1


class Client:
    """A connection to a server, which threads may share.

    Parameters
    ----------
    url
        Such as "http://127.0.0.1:8081".
    api_key
        The server's key, if it has one.
    http_options
        Passed to `httpx.Client`, such as `verify` for a certificate of your own.
    """

    def __init__(self, url: str, api_key: str | None = None, **http_options: Any) -> None:
        require_extra("client", "The client", "httpx")
        import httpx

        if urlsplit(url).scheme not in ("http", "https"):
            raise InputError(f"{url!r} is not a server's address; write one such as http://127.0.0.1:8081.")
        self.url = url
        defaults = {
            "timeout": httpx.Timeout(None, connect=_SECONDS_TO_CONNECT),
            "trust_env": not is_loopback(urlsplit(url).hostname or ""),  # A proxy has no business there.
        }
        self._http = httpx.Client(base_url=f"{url.rstrip('/')}/v1", **defaults | http_options)
        if api_key is not None:
            self._http.headers["X-API-Key"] = _credential(api_key, "An API key")

    def experiment(self, token: str | None = None) -> "Experiment":
        """Start an experiment, or rejoin the one with this token. The end of a `with` block destroys it."""
        if token is None:
            return Experiment(self, self._request("POST", "experiments").json()["token"])
        experiment = Experiment(self, _credential(token, "A token"))
        experiment._network_id = experiment._request("GET", "").json()["network"]
        return experiment

    def networks(self) -> list[str]:
        """Name the networks that an experiment can select."""
        return self._request("GET", "networks").json()

    def methods(self) -> dict[str, dict[str, Any]]:
        """Describe the server's methods, each with a JSON Schema of its `parameters`."""
        return {each["name"]: each for each in self._request("GET", "methods").json()}

    def measures(self) -> dict[str, dict[str, Any]]:
        """Describe the server's measures."""
        return {each["name"]: each for each in self._request("GET", "measures").json()}

    def limits(self) -> dict[str, float]:
        """Return the server's limits, in bytes and seconds."""
        return self._request("GET", "limits").json()

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _request(self, method: str, path: str, **options: Any) -> Any:
        import httpx

        try:
            response = self._http.request(method, path, **options)
        except httpx.TransportError as error:
            raise ConnectionError(f"No answer from the server at {self.url} ({error}).") from None
        if response.is_success or (response.is_client_error and "location" in response.headers):
            return response  # A job that failed at once is still a job.
        try:
            error = _exception(response.json()["error"])
        except (ValueError, LookupError, TypeError):
            error = ServerError(f"{self.url} answered with status {response.status_code}; is it coterie's?")
        raise error


class Experiment:
    """Networks and results on a server. Every method is also a method of this: `experiment.leiden(seed=1)`.

    Attributes
    ----------
    token
        The secret with which `Client.experiment` rejoins it.
    """

    def __init__(self, client: Client, token: str) -> None:
        self.token, self._client = token, client
        self._network_id: int | None = None
        self._networks: dict[int, tuple[Graph, GraphLike]] = {}
        self._ids: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()

    def load_network(self, graph: GraphLike, **options: Any) -> None:
        """Upload any graph for later runs. `options` are those of `as_graph`, or for a path, `read_graph`."""
        own = (read_graph if isinstance(graph, str | os.PathLike) else as_graph)(graph, **options)
        self._network_id = self._start("networks", pack_graph(own), format="npz")._finish().id
        self._networks[self._network_id] = own, shown_graph(graph, own)

    def select_network(self, name: str, **options: Any) -> None:
        """Use one of `Client.networks()` for later runs. `options` are those of `read_graph`."""
        unweighted = options.get("weight", "") is None
        self._network_id = (
            self._start(f"networks/{_segment(name)}", unweighted=unweighted, **options)._finish().id
        )

    @property
    def network(self) -> Graph | None:
        """The graph that runs use."""
        return None if self._network_id is None else self._network(self._network_id)[0]

    def run(self, method: str, /, *positional: Any, **parameters: Any) -> Any:
        """Return what `algorithms.METHOD(graph, ...)` does, but the seed is 0 by default."""
        return self._submit(method, positional, parameters, _FIRST_WAIT)._finish().result()

    def submit(self, method: str, /, *positional: Any, **parameters: Any) -> "Job":
        """Start a run, which goes on if this process ends."""
        return self._submit(method, positional, parameters, 0)

    def evaluate(self, clustering: ClusteringLike, **options: Any) -> Evaluation:
        """Return what `evaluation.evaluate` does. A clustering from elsewhere is scored on `network`."""
        job = self._start("evaluations", _as_json(options), clustering=self._id_of(clustering))
        return job._finish().result()

    def compare(
        self, first: ClusteringLike, second: ClusteringLike, partial: bool = False, **options: Any
    ) -> Comparison:
        """Return what `evaluation.compare` does."""
        job = self._start(
            "comparisons", _as_json(options | {"partial": partial}), **self._pair(first, second)
        )
        return job._finish().result()

    def score(
        self, measure: str, clustering: ClusteringLike, other: ClusteringLike = None, /, **parameters: Any
    ) -> Any:
        """Return what one measure does: a fitness score of a clustering, or a comparison of two."""
        ids = {"clustering": self._id_of(clustering)} if other is None else self._pair(clustering, other)
        return self._start(f"scores/{_segment(measure)}", _as_json(parameters), **ids)._finish().result()

    def report(self, clustering: ClusteringLike, path: PathLike) -> None:
        """Write the HTML report of `viz.report`."""
        write_bytes(self._download(self._id_of(clustering), "html"), path)

    def jobs(self) -> list["Job"]:
        """List the jobs, oldest first."""
        return [Job(self, state) for state in self._request("GET", "/jobs").json()]

    def reset(self, *, keep_network: bool = False) -> None:
        """Stop all jobs, and remove the results and networks; if asked, all but the newest network."""
        self._request("POST", "/reset", params={"keep_network": keep_network})
        kept = self._network_id = self._request("GET", "").json()["network"]
        self._networks = {job_id: graphs for job_id, graphs in self._networks.items() if job_id == kept}
        self._ids.clear()

    def destroy(self) -> None:
        """Remove the experiment with all its data."""
        self._request("DELETE", "")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failing: object, *_: object) -> None:
        # It may be gone already; and a server that is down must not hide the block's own error.
        with suppress(InputError, *([ConnectionError] if failing else [])):
            self.destroy()

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_") or not (name in method_names() or name in self._client.methods()):
            raise AttributeError(f"'Experiment' object has no attribute or method {name!r}")
        return partial(self.run, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *method_names()]

    def _request(self, method: str, path: str, **options: Any) -> Any:
        headers = {"Authorization": f"Bearer {self.token}"}
        return self._client._request(method, f"experiment{path}", headers=headers, **options)

    def _start(self, path: str, body: bytes = b"", wait: float = _FIRST_WAIT, **query: Any) -> "Job":
        query = {name: value for name, value in query.items() if value is not None}
        return Job(
            self, self._request("POST", f"/{path}", content=body, params=query | {"wait": wait}).json()
        )

    def _submit(self, method: Any, positional: tuple[Any, ...], named: dict[str, Any], wait: float) -> "Job":
        name = getattr(method, "__name__", method)
        if positional:
            named = find_method(name).bind((None, *positional), named)
            del named["graph"]
        if get_seed() is not None and named.get("seed") is None and "random_seed" not in named:
            named["seed"] = get_seed()
        return self._start(f"runs/{_segment(name)}", _as_json(named), wait, network=self._network_id)

    def _download(self, job_id: int, format: str = "npz") -> bytes:
        return self._request("GET", f"/jobs/{job_id}/result", params={"format": format}).content

    def _network(self, job_id: int) -> tuple[Graph, GraphLike]:
        """Return a network, and what a result shows as its `graph`."""
        if job_id not in self._networks:
            graph = unpack_graph(self._download(job_id))
            self._networks[job_id] = graph, graph
        return self._networks[job_id]

    def _result(self, job: "Job", inputs: list[int]) -> Any:
        if job.kind in ("upload", "selection"):
            return self._network(job.id)[0]
        if job.kind not in ("run", "clustering"):
            return unpack_scores(self._download(job.id))
        graph, shown = self._network(inputs[0])
        found = unpack_clustering(self._download(job.id), graph)
        found.graph, self._ids[found] = shown, job.id
        return found

    def _id_of(self, clustering: ClusteringLike) -> int:
        """Return the id of a clustering on the server, uploading one that is not there."""
        if isinstance(clustering, Job):
            return clustering._wait().id
        if isinstance(clustering, Clustering) and clustering in self._ids:
            return self._ids[clustering]
        text = as_clustering(clustering, self.network).to_json().encode()
        query = {"format": "json", "match_nodes": False, "network": self._network_id}
        return self._start("clusterings", text, **query)._finish().id

    def _pair(self, *pair: ClusteringLike) -> dict[str, int]:
        if not any(isinstance(each, Job) for each in pair):
            pair = as_pair(*pair)
        return dict(zip(("clustering", "other"), map(self._id_of, pair), strict=True))


class Job:
    """A job on the server. `kind` is such as "run" or "upload", and `name` is its method or file."""

    def __init__(self, experiment: Experiment, state: dict[str, Any]) -> None:
        self._experiment, self._state = experiment, state
        self.id: int = state["id"]
        self.kind: str = state["kind"]
        self.name: str = state["name"]

    def status(self) -> str:
        """Ask whether it is "queued", "running", "done", "failed" or "cancelled"."""
        return self._refresh(0)["status"]

    def progress(self) -> dict[str, Any] | None:
        """Ask for the `label`, `done` and `total` that a running job last reported."""
        return self._refresh(0)["progress"]

    def result(self) -> Any:
        """Wait for the result, or raise the job's error. Ctrl-C ends only the wait."""
        return self._experiment._result(self._wait(), self._state["inputs"])

    def cancel(self) -> bool:
        """Stop the job, and tell whether it is cancelled: one that has ended is not."""
        self._state = self._experiment._request("POST", f"/jobs/{self.id}/cancel").json()
        return self._state["status"] == "cancelled"

    def remove(self) -> None:
        """Stop the job, and free the room that its result takes on the server."""
        experiment = self._experiment
        experiment._request("DELETE", f"/jobs/{self.id}")
        for found in [found for found, job_id in experiment._ids.items() if job_id == self.id]:
            del experiment._ids[found]

    def __repr__(self) -> str:
        return f"<Job {self.id}: {f'{self.kind} {self.name}'.strip()}, last seen {self._state['status']}>"

    def _refresh(self, wait: float) -> dict[str, Any]:
        self._state = self._experiment._request("GET", f"/jobs/{self.id}", params={"wait": wait}).json()
        return self._state

    def _wait(self) -> Self:
        with Progress(f"{self.name or self.kind} on the server", total=1) as progress:
            shown = 0.0
            while self._state["status"] in ("queued", "running"):
                latest = self._refresh(_LATER_WAITS)["progress"]
                share = latest["done"] / latest["total"] if latest and latest["total"] else shown
                progress.advance(share - shown)
                shown = share
        if self._state["status"] == "cancelled":
            raise CancelledError(f"Job {self.id} was cancelled.")
        if self._state["status"] == "failed":
            raise _exception(self._state["error"])
        return self

    def _finish(self) -> Self:
        """Wait for a job that only this call knows of, so that Ctrl-C stops it."""
        try:
            return self._wait()
        except KeyboardInterrupt:
            with suppress(ConnectionError, InputError):
                self.cancel()
            raise


def _exception(error: Mapping[str, str]) -> Exception:
    return ERRORS.get(error["type"], ServerError)(error["message"])


def _credential(text: str, noun: str) -> str:
    """Refuse what cannot be a header. HTTPX would show the secret in its own message."""
    if not (isinstance(text, str) and text.isascii() and text.strip().isprintable() and text.strip()):
        raise InputError(f"{noun} is one line of ASCII text; copy it again.")
    return text.strip()


def _segment(name: str) -> str:
    return quote(str(name), safe="").replace(".", "%2E")


def _as_json(parameters: Mapping[str, Any]) -> bytes:
    return json.dumps({name: _encoded(name, value) for name, value in parameters.items()}).encode()


def _encoded(name: str, value: Any) -> Any:
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return resolve_seed(value)
    with suppress(UnstorableError):
        return encode(value)
    with suppress(UnstorableError):
        if hasattr(value, "columns"):
            return encode(as_clustering(value))
        if isinstance(value, Iterable):  # Such as a range, a view or a series.
            return encode(
                dict(value.items()) if hasattr(value, "items") and name != "weight" else list(value)
            )
    raise InputError(
        f"The {type(value).__name__} given as {name} cannot be sent to a server; pass plain data."
    )
