"""Long jobs. They run one at a time, apart from any request, so that closing a tab does not stop them."""

import itertools
import logging
import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from badgegate_host.terminal import EXPECTED_ERRORS, explain
from badgegate_office.registry.operators import Role

T = TypeVar("T")
_REMEMBERED = 50


@dataclass(frozen=True)
class Outcome:
    message: str
    details: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)
    """The addresses of the pages to go on to, by their titles."""


@dataclass
class Job:
    number: int
    title: str
    author: str
    role: Role
    """The least role that may see the job and fetch its files."""
    work: Callable[["Job"], Outcome]
    started: float = field(default_factory=time.time)
    stage: str = "Waiting for another job"
    done: int = 0
    total: int = 0
    outcome: Outcome | None = None
    failure: str | None = None

    @property
    def running(self) -> bool:
        return self.outcome is None and self.failure is None

    def progress(self, steps: Iterable[T], total: int, label: str) -> Iterator[T]:
        self.stage, self.done, self.total = label.strip(), 0, total
        for step in steps:
            yield step
            self.done += 1


class Jobs:
    def __init__(self) -> None:
        self._jobs, self._numbers, self._lock = dict[int, Job](), itertools.count(1), threading.Lock()
        self._waiting: queue.SimpleQueue[Job | None] = queue.SimpleQueue()

    def start(self, title: str, author: str, role: Role, work: Callable[[Job], Outcome]) -> Job:
        with self._lock:
            job = Job(next(self._numbers), title, author, role, work)
            finished = [each.number for each in self._jobs.values() if not each.running]
            self._jobs = {number: each for number, each in self._jobs.items() if number not in finished[:-_REMEMBERED]}
            self._jobs |= {job.number: job}
        self._waiting.put(job)
        return job

    def visible_to(self, role: Role) -> dict[int, Job]:
        with self._lock:
            return {number: job for number, job in self._jobs.items() if role.includes(job.role)}

    def run(self) -> None:
        while job := self._waiting.get():
            job.stage = "Starting"
            try:
                job.outcome = job.work(job)
            except EXPECTED_ERRORS as error:
                job.failure = explain(error)
            except Exception:
                logging.getLogger(__name__).exception("The job %r failed.", job.title)
                job.failure = "something unexpected went wrong; the service's own output has the details"

    def finish(self) -> None:
        self._waiting.put(None)
