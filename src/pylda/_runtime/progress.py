"""Progress bars, for the jobs that go a block at a time."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

#: Told the share of a job that is done.
type Report = Callable[[float], object] | None

showing_progress = ContextVar("showing_progress", default=False)


@contextmanager
def progress(show: bool = True) -> Iterator[None]:
    """Show progress bars on standard error while files load and rows are fitted or predicted.

    Parameters
    ----------
    show : bool, default=True

    Examples
    --------
    >>> import pylda
    >>> with pylda.progress():
    ...     model = pylda.LDA().fit([[0], [1], [4], [5]], [0, 0, 1, 1])
    """
    token = showing_progress.set(show)
    try:
        yield
    finally:
        showing_progress.reset(token)


def tracked[T](items: Iterable[T], total: int | None, unit: str) -> Iterable[T]:
    """``items``, under a progress bar if one was asked for."""
    if not showing_progress.get() or total == 1:
        return items
    from tqdm.auto import tqdm

    return tqdm(items, total=total, unit=unit, leave=False)


@contextmanager
def progress_bar(name: str) -> Iterator[Report]:
    """For a job that reports the share of it that is done. None unless a bar was asked for."""
    if not showing_progress.get():
        yield None
        return
    from tqdm.auto import tqdm

    layout = "{l_bar}{bar}| [{elapsed}<{remaining}]"
    # The job's own parts would draw bars over this one.
    with tqdm(desc=name, total=100, leave=False, bar_format=layout) as bar, progress(False):
        yield lambda share: bar.update(round(100 * share) - bar.n)


def share_of(report: Report, start: float, size: float) -> Report:
    """The report for a part of a job."""
    return None if report is None else lambda share: report(start + size * share)
