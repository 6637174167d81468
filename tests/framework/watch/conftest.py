import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from engage_fw import Feed, open_session


class Watch:
    """A watch on another thread, with the events that it has sent."""

    def __init__(self, stack, source, settings, **arguments):
        self.events = []
        self.session = stack.enter_context(open_session(observers=[self.events.append], **settings))
        pool = stack.enter_context(ThreadPoolExecutor(1))
        self._future = pool.submit(self.session.watch, source, "out", **arguments)
        stack.callback(self.session.cancel)

    def heard(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def wait_for(self, kind, holds=lambda event: True):
        deadline = time.monotonic() + 60
        while not (found := list(filter(holds, self.heard(kind)))):
            assert not self._future.done(), self._future.result()
            assert time.monotonic() < deadline, f"no {kind.__name__} came"
            time.sleep(0.02)
        return found[0]

    def report(self):
        return self._future.result(60)

    def stop(self):
        self.session.stop()
        return self.report()


@pytest.fixture
def start_watch(toys):
    with ExitStack() as stack:
        yield lambda source, listen=False, wait_s=None, **settings: Watch(
            stack, source, toys | settings, listen=listen, wait_s=wait_s
        )


@pytest.fixture
def pipe(install):
    """Write a stream to this, and watch it as `test`."""

    reading, writing = os.pipe()
    with os.fdopen(reading, "rb", 0) as reader, os.fdopen(writing, "wb", 0) as writer:
        install("source", "test", lambda request: Feed("a test", reader))
        yield writer
        writer.close()
        for thread in threading.enumerate():
            if thread.name == "engage-receive":
                thread.join(0.5)
