"""Serializes the updates of one object across threads."""

import weakref
from threading import RLock

# By object id. Outside the objects, so that copies, pickles and scikit-learn's checks see no lock.
_UPDATE_LOCKS: dict[int, RLock] = {}


def get_update_lock(model: object) -> RLock:
    """Return the lock to hold from reading ``model``'s fitted state until replacing it."""
    lock = _UPDATE_LOCKS.setdefault(id(model), new_lock := RLock())
    if lock is new_lock:
        weakref.finalize(model, _UPDATE_LOCKS.pop, id(model))
    return lock
