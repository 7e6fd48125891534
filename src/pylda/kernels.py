"""The choice of CPU kernels. The fastest is used unless ``PYLDA_KERNEL`` names another."""

from pylda import _core

__all__ = ["current", "supported", "use"]


def supported() -> list[str]:
    """List the kernels that this CPU can run.

    Returns
    -------
    list of str
        Slowest first, out of ``portable``, ``avx2``, ``avx_vnni``, ``avx512``, ``avx512_vnni``.

    Examples
    --------
    >>> from pylda import kernels
    >>> kernels.supported()[0]
    'portable'
    """
    return _core.supported_kernels()


def current() -> str:
    """Name the kernels in use.

    Returns
    -------
    str

    Examples
    --------
    >>> from pylda import kernels
    >>> kernels.current() in kernels.supported()
    True
    """
    return _core.current_kernel()


def use(name: str) -> None:
    """Switch the whole process to other kernels.

    Parameters
    ----------
    name : str
        One of :func:`supported`.

    Examples
    --------
    >>> from pylda import kernels
    >>> previous = kernels.current()
    >>> kernels.use("portable")
    >>> kernels.current()
    'portable'
    >>> kernels.use(previous)
    """
    _core.use_kernel(name)
