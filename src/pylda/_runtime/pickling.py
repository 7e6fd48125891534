"""Pickles that go through the schema of model files, and so outlive any redesign."""

import copy
from typing import Any, Protocol, Self

type State = dict[str, Any]


class Schema(Protocol):
    def state_of(self, model: Any) -> State: ...
    def restore(self, model: Any, state: State) -> None: ...


_schema: Schema


def use_schema(schema: Schema) -> None:
    """The schema lies in a higher layer, so `pylda._public` hands it down."""
    global _schema
    _schema = schema


class PickledBySchema:
    """A public class whose whole fitted state is one immutable value, ``_learned``."""

    def __getstate__(self) -> State:
        return _schema.state_of(self)

    def __setstate__(self, state: State) -> None:
        _schema.restore(self, state)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        """Unlike a pickle, a copy keeps everything. What is immutable can be shared."""
        twin = memo[id(self)] = object.__new__(type(self))
        for name, value in vars(self).items():
            vars(twin)[name] = value if name == "_learned" else copy.deepcopy(value, memo)
        return twin

    def __copy__(self) -> Self:
        return self.__deepcopy__({})
