"""One experiment on a server."""

import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

from coterie.client.job import Job
from coterie.client.networks import Loaded, node_table_file
from coterie.client.parameters import as_json, name_on_server, refuse_graph
from coterie.core.errors import InputError
from coterie.evaluation.contingency import as_pair
from coterie.evaluation.results import Comparison, Evaluation
from coterie.graphs.convert import GraphLike
from coterie.graphs.graph import Graph
from coterie.readwrite.output import write_bytes
from coterie.readwrite.source import PathLike
from coterie.registry.methods import find_method, method_names
from coterie.results.clustering import Clustering
from coterie.results.coerce import ClusteringLike, as_clustering
from coterie.results.hierarchy import Hierarchy
from coterie.runtime.seeds import get_seed
from coterie.wire.analyses import unpack_analysis
from coterie.wire.files import unpack_file
from coterie.wire.graphs import Network, pack_network, unpack_network
from coterie.wire.scores import unpack_scores

if TYPE_CHECKING:
    from coterie.client.connection import Client
    from coterie.description.description import Description
    from coterie.ensemble.agreement import Consensus
    from coterie.ensemble.assessment.verdict import Assessment
    from coterie.ensemble.sweep import Sweep

_FIRST_WAIT = 0.25  # Ctrl-C can cancel a job only once its id is known.


class Experiment:
    """Networks and results on a server. Every method is also a method of this: `experiment.leiden(seed=1)`.

    Attributes
    ----------
    token
        The secret with which `Client.experiment` rejoins it.
    """

    def __init__(self, client: "Client", token: str) -> None:
        self.token, self._client = token, client
        self._network_id: int | None = None
        self._networks: dict[int, Loaded] = {}
        self._ids: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()

    def load_network(self, graph: GraphLike, **options: Any) -> None:
        """Upload any graph for later runs, or a list or mapping of graph objects as layers or snapshots.

        `options` are those of `as_graph`, or for a path those of `read_graph`. With `nodes`, a table of
        nodes goes along.
        """
        loaded = Loaded.of(graph, options)
        self._network_id = self._start("networks", pack_network(loaded.network), format="npz")._finish().id
        self._networks[self._network_id] = loaded

    def select_network(self, name: str, **options: Any) -> None:
        """Use one of `Client.networks()` for later runs. `options` are those of `read_graph`.

        The column of `nodes` with the names to show is given as `node_name`.
        """
        unweighted = options.get("weight", "") is None
        if options.get("nodes") is not None and options["nodes"] is not False:
            file_name, data = node_table_file(options["nodes"])
            options["nodes"] = self._start("files", data, name=file_name)._finish().id
        job = self._start(f"networks/{_segment(name)}", unweighted=unweighted, **options)
        self._network_id = job._finish().id

    @property
    def network(self) -> Network | None:
        """The graph that runs use."""
        return None if self._network_id is None else self._loaded(self._network_id).network

    def run(self, method: str, /, *positional: Any, **parameters: Any) -> Any:
        """Return what `algorithms.METHOD(graph, ...)` does, but the seed is 0 by default."""
        return self._submit(method, positional, parameters, _FIRST_WAIT)._finish().result()

    def submit(self, method: str, /, *positional: Any, **parameters: Any) -> Job:
        """Start a run, which goes on if this process ends."""
        return self._submit(method, positional, parameters, 0)

    def evaluate(self, clustering: ClusteringLike, **options: Any) -> Evaluation:
        """Return what `evaluation.evaluate` does. A clustering from elsewhere is scored on `network`."""
        job = self._start("evaluations", as_json(options), clustering=self._id_of(clustering))
        return job._finish().result()

    def compare(
        self, first: ClusteringLike, second: ClusteringLike, partial: bool = False, **options: Any
    ) -> Comparison:
        """Return what `evaluation.compare` does."""
        body = as_json(options | {"partial": partial})
        return self._start("comparisons", body, **self._pair(first, second))._finish().result()

    def score(
        self, measure: str, clustering: ClusteringLike, other: ClusteringLike = None, /, **parameters: Any
    ) -> Any:
        """Return what one measure does: a fitness score of a clustering, or a comparison of two."""
        ids = {"clustering": self._id_of(clustering)} if other is None else self._pair(clustering, other)
        path = f"scores/{_segment(name_on_server(measure))}"
        return self._start(path, as_json(parameters), **ids)._finish().result()

    def assess(self, clustering: ClusteringLike, **options: Any) -> "Assessment":
        """Return what `evaluation.assess` does on the clustering's network. A `method` is given by name."""
        return self._analyse("assessments", _with_seed(options), clustering=self._id_of(clustering))

    def describe(self, clustering: ClusteringLike, **options: Any) -> "Description":
        """Return what the clustering's own `describe` does, with the attributes of its network."""
        return self._analyse("descriptions", options, clustering=self._id_of(clustering))

    def consensus(self, method: Any = "leiden", runs: int = 20, **parameters: Any) -> "Consensus":
        """Return what `ensemble.consensus` does. `parameters` are its options and those of the method."""
        parameters |= {"method": method, "runs": runs}
        return self._analyse("consensus", _with_seed(parameters), network=self._network_id)

    def resolution_sweep(self, method: Any = "leiden", resolutions: Any = None, **parameters: Any) -> "Sweep":
        """Return what `ensemble.resolution_sweep` does. `parameters` are its options and the method's."""
        parameters |= {"method": method, "resolutions": resolutions}
        return self._analyse("sweeps", _with_seed(parameters), network=self._network_id)

    def hierarchy(self, max_size: int = 50, **options: Any) -> Hierarchy:
        """Return what `ensemble.hierarchy` does with these `options`."""
        return self._analyse(
            "hierarchies", _with_seed(options | {"max_size": max_size}), network=self._network_id
        )

    def report(self, clustering: ClusteringLike, path: PathLike, *, assess: bool = True) -> None:
        """Write the HTML report of `viz.report`. With `assess=False`, it has no verdict and is faster."""
        write_bytes(self._download(self._id_of(clustering), "html", assess=assess), path)

    def jobs(self) -> list[Job]:
        """List the jobs, oldest first."""
        return [Job(self, state) for state in self._request("GET", "/jobs").json()]

    def reset(self, *, keep_network: bool = False) -> None:
        """Stop all jobs, and remove the results and networks; if asked, all but the newest network."""
        self._request("POST", "/reset", params={"keep_network": keep_network})
        kept = self._network_id = self._request("GET", "").json()["network"]
        self._networks = {job_id: each for job_id, each in self._networks.items() if job_id == kept}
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

    def _start(self, path: str, body: bytes = b"", wait: float = _FIRST_WAIT, /, **query: Any) -> Job:
        query = {name: value for name, value in query.items() if value is not None}
        response = self._request("POST", f"/{path}", content=body, params={"wait": wait} | query)
        return Job(self, response.json())

    def _submit(self, method: Any, positional: tuple[Any, ...], named: dict[str, Any], wait: float) -> Job:
        name = name_on_server(method)
        if positional:
            named = find_method(name).bind((None, *positional), named)
            del named["graph"]
        if self._network_id in self._networks and name in method_names():
            self._networks[self._network_id].check_sides(find_method(name))
        return self._start(
            f"runs/{_segment(name)}", as_json(_with_seed(named)), wait, network=self._network_id
        )

    def _analyse(self, path: str, parameters: dict[str, Any], **inputs: int | None) -> Any:
        if parameters.get("method") is not None:
            parameters["method"] = name_on_server(parameters["method"])
        return self._start(path, as_json(parameters), **inputs)._finish().result()

    def _download(self, job_id: int, format: str = "npz", **query: Any) -> bytes:
        return self._request("GET", f"/jobs/{job_id}/result", params={"format": format} | query).content

    def _loaded(self, job_id: int) -> Loaded:
        if job_id not in self._networks:
            self._networks[job_id] = Loaded(unpack_network(self._download(job_id)))
        return self._networks[job_id]

    def _result(self, job: Job, inputs: list[int]) -> Any:
        if job.kind in ("upload", "selection"):
            return self._loaded(job.id).network
        data = self._download(job.id)
        if job.kind == "file":
            return unpack_file(data)
        if job.kind in ("evaluation", "comparison", "score"):
            return unpack_scores(data)
        loaded = self._loaded(inputs[0])
        if job.kind == "description":
            from coterie.wire.descriptions import unpack_description

            return unpack_description(data, loaded.network, lambda each, _: loaded.clustering(each))
        if job.kind in ("assessment", "sweep"):
            return unpack_analysis(data, loaded.network, lambda each, _: loaded.clustering(each))
        found = loaded.clustering(data, is_run=job.kind == "run")
        self._ids[found] = job.id
        return found

    def _id_of(self, clustering: ClusteringLike) -> int:
        """Return the id of a clustering on the server, uploading one that is not there."""
        refuse_graph(clustering, "a clustering")
        if isinstance(clustering, Job):
            if clustering._experiment.token != self.token:  # Its id would name another job here.
                raise InputError(f"Job {clustering.id} belongs to another experiment; pass its result().")
            return clustering._wait().id
        if isinstance(clustering, Clustering | Hierarchy) and clustering in self._ids:
            return self._ids[clustering]
        graph = self.network if isinstance(self.network, Graph) else None
        text = as_clustering(clustering, graph).to_json().encode()
        query: dict[str, Any] = {"format": "json", "match_nodes": False, "network": self._network_id}
        return self._start("clusterings", text, **query)._finish().id

    def _pair(self, *pair: ClusteringLike) -> dict[str, int]:
        for each in pair:
            refuse_graph(each, "a clustering")
        if not any(isinstance(each, Job) for each in pair):
            pair = as_pair(*pair)
        return dict(zip(("clustering", "other"), map(self._id_of, pair), strict=True))


def _with_seed(parameters: dict[str, Any]) -> dict[str, Any]:
    """Add the seed that `coterie.seed` has fixed, if the call gives none."""
    if get_seed() is None or parameters.get("seed") is not None or "random_seed" in parameters:
        return parameters
    return parameters | {"seed": get_seed()}


def _segment(name: str) -> str:
    return quote(str(name), safe="").replace(".", "%2E")
