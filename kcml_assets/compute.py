"""Where heavy work runs: threads on this machine, or a Dask cluster, through the same functions."""

import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import uuid4

from kcml_assets.errors import InputError
from kcml_assets.progress import log, track

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Out = TypeVar("Out")

CONNECT_SECONDS = 15


@dataclass(frozen=True)
class Compute:
    device: str = "auto"
    dask: str | None = None
    workers: int | None = None

    def cores(self) -> int:
        """Cores that this process may really use, given its affinity and its container's quota."""
        from joblib import cpu_count

        return self.workers or cpu_count()

    def torch_device(self) -> str:
        """The GPU only if every worker has one, so that all parts of a result come from the same arithmetic."""
        if self.device == "cpu":
            return "cpu"
        if self.dask:
            with self._client() as client:
                _wait_for_a_worker(client)
                found = client.run(_has_gpu)
        else:
            found = {"this machine": _has_gpu()}
        lacking = [place for place, has_gpu in found.items() if not has_gpu]
        if lacking and self.device == "cuda":
            raise InputError(
                f"compute.device is cuda, but PyTorch finds no GPU on {lacking[0]}. Use auto or cpu."
            )
        return "cpu" if lacking else "cuda"

    def check(self) -> None:
        """Say before any work that the GPU or the cluster that was asked for is not there."""
        if self.device == "cuda":
            self.torch_device()
        if self.dask:
            self._client().close()

    def map(
        self, work: Callable[[Shared, Task], Out], shared: Shared, tasks: Sequence[Task], what: str
    ) -> Iterator[Out]:
        """Yield `work(shared, task)` for each task, in order, and log progress as `what`.

        `work` is a module-level function that releases the GIL for its heavy part.
        A cluster's workers get `shared` once each, however many tasks there are.
        """
        run = self._on_cluster if self.dask else self._on_threads
        return track(run(work, shared, tasks), len(tasks), what)

    def together(self, jobs: Sequence[Callable[[], Any]], what: str) -> list[Any]:
        """The results of a few unlike jobs, done side by side."""
        return list(self.map(_do, None, jobs, what))

    def _on_threads(
        self, work: Callable[[Shared, Task], Out], shared: Shared, tasks: Sequence[Task]
    ) -> Iterator[Out]:
        from threadpoolctl import threadpool_limits

        threads = max(1, min(self.cores(), len(tasks)))
        # One BLAS thread a task: no oversubscription, and sums that do not depend on the worker count.
        with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
            # A bounded queue keeps memory flat when the caller is slower than the workers.
            yield from _pool_map(pool, lambda task: work(shared, task), tasks, ahead=2 * threads)

    def _on_cluster(
        self, work: Callable[[Shared, Task], Out], shared: Shared, tasks: Sequence[Task]
    ) -> Iterator[Out]:
        with self._client() as client, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            _wait_for_a_worker(client)
            # A task, where scattered data would be lost for good with the worker that held it.
            held = client.submit(pickle.loads, pickle.dumps(shared), pure=False)
            futures = [
                client.submit(_on_worker, work, held, task, key=f"{work.__name__}-{uuid4()}")
                for task in tasks
            ]
            while futures:
                yield futures.pop(0).result()

    def _client(self) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise InputError('compute.dask needs the dask extra: pip install ".[dask]"') from None
        try:
            return Client(self.dask, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise InputError(
                f"No Dask scheduler answers at {self.dask}. Start it, or unset compute.dask."
            ) from None


def _has_gpu() -> bool:
    import torch

    return torch.cuda.is_available()


def _wait_for_a_worker(client: Any) -> None:
    if not client.nthreads():
        log.info("Waiting for a worker to join the Dask cluster.")
        client.wait_for_workers(1)


def _do(_: None, job: Callable[[], Out]) -> Out:
    return job()


def _pool_map(
    pool: ThreadPoolExecutor, work: Callable[[Task], Out], tasks: Sequence[Task], ahead: int
) -> Iterator[Out]:
    """`pool.map` that runs at most `ahead` tasks past the one being waited for."""
    waiting = [pool.submit(work, task) for task in tasks[:ahead]]
    try:
        for task in tasks[ahead:]:
            yield waiting.pop(0).result()
            waiting.append(pool.submit(work, task))
        while waiting:
            yield waiting.pop(0).result()
    finally:
        for future in waiting:
            future.cancel()


def _on_worker(work: Callable[[Shared, Task], Out], shared: Shared, task: Task) -> Out:
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)  # For good: the worker's other threads may be in tasks of their own.
    return work(shared, task)
