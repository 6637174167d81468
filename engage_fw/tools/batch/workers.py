"""Running jobs. A worker that dies costs at most the recording that it was working on."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from engage_fw.errors import ConfigError, EngageError
from engage_fw.logs import log
from engage_fw.tools.batch.job import Job, Outcome, perform
from engage_fw.tools.process import share_cores, tune_memory

CONNECT_TIMEOUT_S = 15


def _become_worker() -> None:
    tune_memory()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    logging.disable()  # warnings are in the report

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def on_processes(jobs: Sequence[Job], count: int) -> Generator[Outcome, None, None]:
    # A pool of its own for each worker, because one death breaks a whole pool.
    pools: dict[int, ProcessPoolExecutor] = {}
    spawning = multiprocessing.get_context("spawn")
    share_cores(2 * count)  # through the environment, which the workers inherit
    others = set(multiprocessing.active_children())

    def attempt(job: Job) -> Outcome:
        slot = threading.get_ident()
        if slot not in pools:
            pools[slot] = ProcessPoolExecutor(1, spawning, _become_worker)
        try:
            return pools[slot].submit(perform, job).result()
        except BrokenProcessPool:
            del pools[slot]
            return Outcome(job, error="its worker process died, perhaps out of memory")
        except Exception as error:
            return Outcome(job, error=f"{type(error).__name__}: {error}")

    slots = ThreadPoolExecutor(count)
    try:
        for future in as_completed([slots.submit(attempt, job) for job in jobs]):
            yield future.result()
    finally:
        slots.shutdown(wait=False, cancel_futures=True)
        for process in set(multiprocessing.active_children()) - others:
            process.terminate()


def on_cluster(jobs: Sequence[Job], scheduler: str) -> Generator[Outcome, None, None]:
    """Dask gives the job of a lost worker to another."""
    try:
        import distributed
    except ImportError as error:
        raise ConfigError(
            "--scheduler needs Dask; install engage-fw with its `cluster` extra"
        ) from error
    # Dask logs a traceback for each connection that fails. One line of ours says it all.
    logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
    for name in list(logging.root.manager.loggerDict):
        if name.startswith(("distributed.", "tornado")):
            logging.getLogger(name).disabled = True
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise EngageError(f"cannot reach the scheduler at {scheduler}: {error}") from error
    waiting = list(jobs)
    try:
        with client:
            for outcome in _outcomes(client, jobs):
                waiting.remove(outcome.job)
                yield outcome
    except (OSError, RuntimeError) as error:
        log.debug("the scheduler failed", error=repr(error))
    for job in waiting:
        yield Outcome(job, error=f"the connection to the scheduler at {scheduler} was lost")


def _outcomes(client: Any, jobs: Sequence[Job]) -> Iterator[Outcome]:
    """It ends early if the scheduler is lost."""
    import distributed

    if not client.nthreads():
        log.warning("the cluster has no workers yet; waiting for one")
    # In a closure, so that Dask does not look into the job, and only workers need engage.
    futures = {client.submit(lambda job=job: perform(job), pure=False): job for job in jobs}
    for future in distributed.as_completed(futures, loop=client.loop, raise_errors=False):
        if future.cancelled():
            return
        try:
            yield future.result()
        except Exception as error:
            yield Outcome(futures[future], error=f"{type(error).__name__}: {error}")
