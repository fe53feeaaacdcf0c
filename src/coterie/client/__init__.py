"""Experiments on a `coterie serve` server, with the calls, results and errors of local ones."""

from coterie.client.connection import Client
from coterie.client.experiment import Experiment
from coterie.client.job import Job
from coterie.execution.pools import JobCrashError, JobMemoryError, JobTimeoutError
from coterie.wire.errors import ServerError

__all__ = ["Client", "Experiment", "Job", "JobCrashError", "JobMemoryError", "JobTimeoutError", "ServerError"]
