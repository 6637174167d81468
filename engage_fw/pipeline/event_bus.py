"""Events from the core and from plugins, delivered to observers without holding the run up."""

import threading
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait

from engage_fw.records.events import Observer

LONGEST_BACKLOG = 1000


class _Subscription:
    """One observer, which hears the events in order on a thread of its own."""

    def __init__(self, observer: Observer) -> None:
        self.error: BaseException | None = None
        self.latest: Future[None] | None = None
        self.sent = self.delivered = 0
        self._observer = observer
        self._thread = ThreadPoolExecutor(1, "engage-observer")

    def send(self, event: object) -> None:
        self.sent += 1
        self.latest = self._thread.submit(self._deliver, event)

    def _deliver(self, event: object) -> None:
        try:
            if not self.error:
                self._observer(event)
        except BaseException as error:
            self.error = error
        self.delivered += 1

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)


class EventBus:
    """An observer that raises hears no more, and `raise_errors` passes its error on to the run."""

    def __init__(self) -> None:
        self._subscriptions: dict[object, _Subscription] = {}
        self._lock = threading.Lock()  # so that all observers hear one order

    def subscribe(self, observers: Mapping[object, Observer]) -> None:
        with self._lock:
            self._subscriptions |= {key: _Subscription(each) for key, each in observers.items()}

    def publish(self, event: object) -> None:
        with self._lock:
            for subscription in self._subscriptions.values():
                subscription.send(event)

    def wait_for(self, subscriber: object) -> None:
        """Return once this subscriber has heard all events so far."""
        if (subscription := self._subscriptions.get(subscriber)) and subscription.latest:
            wait([subscription.latest])

    def limit_backlog(self) -> None:
        """Wait for any observer that is far behind, so that an endless run cannot fill memory."""
        for key, subscription in list(self._subscriptions.items()):
            if subscription.sent - subscription.delivered > LONGEST_BACKLOG:
                self.wait_for(key)

    def drain(self) -> None:
        """Return once everyone has heard everything, also what was published in reply."""
        subscriptions = list(self._subscriptions.values())
        while pending := [s.latest for s in subscriptions if s.latest and not s.latest.done()]:
            wait(pending)
        self.raise_errors()

    def raise_errors(self) -> None:
        for subscription in list(self._subscriptions.values()):
            if subscription.error:
                raise subscription.error

    def close(self) -> None:
        """Drop what has not been delivered."""
        with self._lock:
            subscriptions, self._subscriptions = self._subscriptions, {}
        for subscription in subscriptions.values():
            subscription.close()
