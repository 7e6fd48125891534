"""What a pickle holds: a model's own attributes as they are, and the entries of `schema`."""

from pylda._estimators.base import own_attributes
from pylda._files import schema
from pylda._files.entries import flattened, nested
from pylda._files.migrations import migrated
from pylda._files.old_pickles import upgraded
from pylda._runtime.pickling import State
from pylda._statistics.scatter import Scatter


def state_of(model: schema.Model) -> State:
    is_fitted = isinstance(model, Scatter) or model.__sklearn_is_fitted__()
    return {
        "format": schema.FORMAT,
        "attributes": own_attributes(model) if is_fitted else dict(vars(model)),
        "entries": dict(flattened(schema.write(model, schema.Keep.NO_ROWS))) if is_fitted else {},
        "options": schema.get_fitted_options(model) if is_fitted else None,
    }


def restore(model: schema.Model, state: State) -> None:
    if "entries" not in state:
        state = upgraded(model, state)
    if state["format"] > schema.FORMAT:
        raise schema.newer_format(state["format"], "This pickle")
    vars(model).update(state["attributes"])
    if state["entries"]:
        header = {"format": state["format"], "kind": schema.kind_of(model)}
        schema.read_into(model, migrated(nested(state["entries"]), header), state.get("options"))
