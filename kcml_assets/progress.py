"""Progress of long work, with an estimate of the time left."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("kcml")

SECONDS_BETWEEN_REPORTS = 10.0


def track(items: Iterable[T], total: int, what: str) -> Iterator[T]:
    """Yield `items`, logging now and then how many of `total` are done. Quick work logs nothing."""
    start = reported = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        now = time.monotonic()
        if now - reported >= SECONDS_BETWEEN_REPORTS and done < total:
            reported = now
            left = (now - start) / done * (total - done)
            log.info("%s: %d of %d, about %s left", what, done, total, duration(left))


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.{int(seconds < 10)}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
