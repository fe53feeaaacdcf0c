"""The data directory: a SQLite database of experiments and jobs, and a file or two a job.

An upload or a result is on disk before the row that tells of it, and a row is gone before its files
are. What a crash leaves between the two is removed at the next start. Call from one thread at a time.
"""

import os
import re
import shutil
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import IO, NamedTuple

from coterie.core.errors import InputError
from coterie.server.models import FILE_KINDS, Job

VERSION = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE experiments (key TEXT PRIMARY KEY, last_used REAL NOT NULL, last_id INTEGER NOT NULL);
CREATE TABLE jobs (
    experiment TEXT NOT NULL REFERENCES experiments ON DELETE CASCADE,
    id INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (experiment, id)
);
PRAGMA user_version = {VERSION};
COMMIT;
"""
# The exclusive lock keeps a second server out, and ends with the process.
_PRAGMAS = (
    "locking_mode=EXCLUSIVE",
    "journal_mode=WAL",
    "synchronous=FULL",
    "foreign_keys=ON",
    "secure_delete=ON",
)
_KEY = re.compile("[0-9a-f]{64}")


class Stored(NamedTuple):
    """An experiment as it was left. `key` is the SHA-256 of its token."""

    key: str
    last_used: float
    last_id: int
    jobs: dict[int, Job]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().absolute()
        self._experiments = self.folder / "experiments"
        database = self.folder / "coterie.sqlite"
        if self._experiments.exists() and not database.exists():
            raise InputError(f"{self._experiments} is there without a database; choose another --data-dir.")
        try:
            with ExitStack() as on_failure:
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not database.exists():
                    database.touch(mode=0o600)
                self._database = sqlite3.connect(database, timeout=1, check_same_thread=False)
                on_failure.callback(self.close)
                self._prepare()
                on_failure.pop_all()
        except (OSError, sqlite3.Error, InputError) as error:
            in_use = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            cause = "another server uses it" if in_use else error
            raise InputError(f"Cannot use {self.folder}: {cause}; choose another --data-dir.") from None
        self._experiments.mkdir(mode=0o700, exist_ok=True)

    def _prepare(self) -> None:
        for pragma in _PRAGMAS:
            self._database.execute(f"PRAGMA {pragma}")
        [version] = self._database.execute("PRAGMA user_version").fetchone()
        if version == 0:
            self._database.executescript(_SCHEMA)
        elif version != VERSION:
            raise InputError(f"it has format version {version}, which needs a newer coterie")

    def close(self) -> None:
        self._database.close()

    def input_path(self, key: str, job_id: int) -> Path:
        return self._experiments / key / f"{job_id}.input"

    def output_path(self, key: str, job_id: int) -> Path:
        return self._experiments / key / f"{job_id}.npz"

    def has_input(self, key: str, job: Job) -> bool:
        path = self.input_path(key, job.id)
        return path.exists() and path.stat().st_size == job.size

    def load(self) -> Iterator[Stored]:
        """Yield the experiments, and remove the files that belong to none of their jobs."""
        rows = self._database.execute("SELECT key, last_used, last_id FROM experiments").fetchall()
        keys = {key for key, *_ in rows}
        for folder in self._experiments.iterdir():
            if _KEY.fullmatch(folder.name) and folder.name not in keys:
                shutil.rmtree(folder)
        for key, last_used, last_id in rows:
            records = self._database.execute(
                "SELECT record FROM jobs WHERE experiment = ? ORDER BY id", [key]
            )
            jobs = [Job.model_validate_json(record) for [record] in records]
            needed = {self.input_path(key, job.id) for job in jobs if job.status == "queued"}
            needed |= {self.output_path(key, job.id) for job in jobs if job.status == "done"}
            for path in set((self._experiments / key).glob("*")) - needed:
                path.unlink()
            yield Stored(key, last_used, last_id, {job.id: job for job in jobs})

    def add_experiment(self, key: str, now: float) -> None:
        (self._experiments / key).mkdir()
        _sync_folder(self._experiments)
        with self._database:
            self._database.execute("INSERT INTO experiments VALUES (?, ?, 0)", [key, now])

    def note_use(self, last_used: Mapping[str, float]) -> None:
        with self._database:
            self._database.executemany(
                "UPDATE experiments SET last_used = :time WHERE key = :key AND last_used < :time",
                [{"key": key, "time": time} for key, time in last_used.items()],
            )

    def remove_experiment(self, key: str) -> None:
        with self._database:
            self._database.execute("DELETE FROM experiments WHERE key = ?", [key])
        with suppress(FileNotFoundError):
            shutil.rmtree(self._experiments / key)
        self._forget_history()

    def add_job(self, key: str, job: Job, body: IO[bytes], now: float) -> None:
        with closing(body):  # Freeing a large temporary file takes time, best spent in this thread.
            # Parameters are spared two waits for the disk. If a power cut loses them, their job fails.
            _write(self.input_path(key, job.id), body, synced=job.kind in FILE_KINDS)
        with self._database:
            self._database.execute("INSERT INTO jobs VALUES (?, ?, ?)", [key, job.id, job.model_dump_json()])
            self._database.execute(
                "UPDATE experiments SET last_id = ?, last_used = ? WHERE key = ?", [job.id, now, key]
            )

    def update_job(self, key: str, job: Job, output: IO[bytes] | None = None) -> None:
        """Record a job's new state; one that is done comes with its output."""
        if output is not None:
            _write(self.output_path(key, job.id), output, synced=True)
        with self._database:
            self._database.execute(
                "UPDATE jobs SET record = ? WHERE experiment = ? AND id = ?",
                [job.model_dump_json(), key, job.id],
            )
        if job.status != "queued":
            self.input_path(key, job.id).unlink(missing_ok=True)
        if job.status != "done":
            self.output_path(key, job.id).unlink(missing_ok=True)

    def remove_jobs(self, key: str, job_ids: Collection[int]) -> None:
        with self._database:
            self._database.executemany(
                "DELETE FROM jobs WHERE experiment = ? AND id = ?", [(key, job_id) for job_id in job_ids]
            )
        for job_id in job_ids:
            self.input_path(key, job_id).unlink(missing_ok=True)
            self.output_path(key, job_id).unlink(missing_ok=True)
        self._forget_history()

    def _forget_history(self) -> None:
        """Empty the write-ahead log, which still holds the names and messages of deleted rows."""
        self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _write(path: Path, content: IO[bytes], *, synced: bool) -> None:
    try:
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
            if synced:
                file.flush()
                os.fsync(file.fileno())
                _sync_folder(path.parent)
    except OSError:
        path.unlink(missing_ok=True)
        raise


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
