"""Where tasks run. A backend has some slots, and returns a future for each task."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

from mcstudy.execution.worker import Answer, Task
from mcstudy.plan.work import Job


class Backend(Protocol):
    def slots(self) -> int: ...
    def expect(self, seconds: float) -> None: ...
    def submit(self, task: Task) -> Future[Answer]: ...
    def close(self) -> None: ...


def usable_cores() -> int:
    """joblib sees affinity and container limits, but not what Slurm granted."""
    import joblib

    granted = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE", "")
    return min(joblib.cpu_count(), int(granted)) if granted.isdigit() else joblib.cpu_count()


class LocalBackend:
    """Worker processes on this machine. With one job too, so that a crash is survived."""

    def __init__(self, job: Job, jobs: int) -> None:
        from mcstudy.execution.supervisor import Supervisors  # it imports joblib

        self._jobs = jobs
        self._supervisors = Supervisors(job)
        self._threads = ThreadPoolExecutor(self._jobs)

    def slots(self) -> int:
        return self._jobs

    def expect(self, seconds: float) -> None:
        """A cluster may grow with the seconds of work not yet submitted. One machine cannot."""

    def submit(self, task: Task) -> Future[Answer]:
        return self._threads.submit(self._supervisors.run, task)

    def close(self) -> None:
        self._supervisors.close()
        self._threads.shutdown(cancel_futures=True)
