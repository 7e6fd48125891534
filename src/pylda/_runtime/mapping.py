"""Library calls that release Python's lock, on several threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice

from pylda._runtime.threads import thread_limit

# More would only queue for Python's lock, each holding memory.
_MOST_THREADS = 16


def map_in_threads[Part, Result](
    function: Callable[[Part], Result], parts: Iterable[Part], most_threads: int = _MOST_THREADS
) -> Iterator[Result]:
    """Like ``map``. It runs only a few parts ahead, so that neither they nor results pile up."""
    source, threads = iter(parts), min(thread_limit(), most_threads, _MOST_THREADS)
    first = list(islice(source, 2 if threads > 1 else 0))
    if len(first) < 2:
        yield from map(function, chain(first, source))
        return
    pending: deque[Callable[[], Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for part in chain(first, source):
            try:
                pending.append(pool.submit(function, part).result)
            except RuntimeError:  # A pool takes no work once the main thread has ended.
                pending.append(partial(function, part))
            if len(pending) > threads + 1:
                yield pending.popleft()()
        yield from (result() for result in pending)
