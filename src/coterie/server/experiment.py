"""One experiment's jobs, and the rules about which may read which."""

import asyncio
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from coterie.server.crew import Watch
from coterie.server.models import CLUSTERING_KINDS, NETWORK_KINDS, Job, RefusalError


class Activity(NamedTuple):
    task: asyncio.Task[Any]
    watch: Watch


@dataclass(eq=False)
class Experiment:
    """`jobs` are as on disk, where one that runs is still "queued". Ids are never used twice.

    `activities` has the jobs that have not ended, `exports` the work on each result that is being
    converted, and `transfers` the bytes received by each upload or conversion in progress.
    """

    key: str
    last_used: float
    last_id: int = 0
    jobs: dict[int, Job] = field(default_factory=dict)
    activities: dict[int, Activity] = field(default_factory=dict)
    exports: dict[asyncio.Task[bytes], int] = field(default_factory=dict)
    transfers: dict[object, int] = field(default_factory=dict)

    @property
    def n_pending(self) -> int:
        return len(self.activities) + len(self.transfers)

    @property
    def size(self) -> int:
        return sum(job.size for job in self.jobs.values())

    @property
    def newest_network(self) -> int | None:
        done = (job for job in reversed(self.jobs.values()) if job.status == "done")
        return next((job.id for job in done if job.kind in NETWORK_KINDS), None)

    def is_idle_for(self, seconds: float) -> bool:
        return not self.activities and not self.exports and time.time() - self.last_used > seconds

    def job(self, job_id: int) -> Job:
        """Return a job as it stands now."""
        if job_id not in self.jobs:
            raise RefusalError(404, f"This experiment has no job {job_id}; it may have been reset.")
        job, activity = self.jobs[job_id], self.activities.get(job_id)
        if activity and activity.watch.job and activity.watch.job.started:
            return job.but(status="running", progress=activity.watch.progress)
        return job

    def finished(self, job_id: int) -> Job:
        job = self.job(job_id)
        if job.status != "done":
            raise RefusalError(409, f"Job {job_id} has no result, as its status is {job.status}.")
        return job

    def network(self, job_id: int | None) -> int:
        """Check the id of a network, or return that of the newest."""
        if job_id is not None:
            return self._of_kind(job_id, NETWORK_KINDS, "network").id
        newest = self.newest_network
        last = next((job for job in reversed(self.jobs.values()) if job.kind in NETWORK_KINDS), None)
        if last is not None and last.status == "queued":  # An older one must not silently stand in for it.
            raise RefusalError(409, f"The newest network is still being read; wait for job {last.id}.")
        if last is not None and newest not in (None, last.id):
            raise RefusalError(
                409,
                f"The newest network, job {last.id}, was not read; send it again, or use network={newest}.",
            )
        if newest is None:
            raise RefusalError(409, "This experiment has no network yet; upload or select one.")
        return newest

    def clustering(self, job_id: int) -> list[int]:
        """Return the ids of a clustering's network and of itself."""
        return [self._of_kind(job_id, CLUSTERING_KINDS, "clustering").inputs[0], job_id]

    def check_unneeded(self, job_id: int) -> None:
        is_network = self.job(job_id).kind in NETWORK_KINDS
        for other in self.jobs.values():
            holds_on = is_network and other.kind in CLUSTERING_KINDS and other.status == "done"
            if job_id in other.inputs and (holds_on or other.status == "queued"):
                raise RefusalError(409, f"Job {other.id} needs job {job_id}; remove that first.")

    def _of_kind(self, job_id: int, kinds: Collection[str], noun: str) -> Job:
        if self.job(job_id).kind not in kinds:
            raise RefusalError(409, f"Job {job_id} is of the kind {self.jobs[job_id].kind}, not a {noun}.")
        return self.finished(job_id)
