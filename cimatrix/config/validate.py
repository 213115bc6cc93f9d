"""A source's data to a model. Each fault is recorded and cut out, so that the rest can be checked in the same run."""

from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ..runtime.report.errors import near_miss, suggest
from .nodes import InMap, Map, Seq, Where, trail
from .reader import Source

_MOST_ERRORS = 50
_MAY_BE_EMPTY = ("env", "append", "allow", "rows", "before", "after")
_EXPECTED = {
    "string_type": "one value",
    "dict_type": "a mapping of keys to values",
    "model_type": "a mapping of keys to values",
    "list_type": "a list",
    "tuple_type": "a list",
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
}


def validate[M: BaseModel](source: Source, model: type[M], where: Where = ()) -> M:
    data = trail(source.data, where)[-1].value if where else source.data
    while len(source.errors) < _MOST_ERRORS:
        try:
            return model.model_validate(data)
        except ValidationError as failure:
            # A mistyped key comes first: it is often why another one is missing.
            error = min(failure.errors(), key=lambda one: one["type"] != "extra_forbidden")
            if not _Fault(source, model, where, error).mend():
                break
    source.raise_errors()
    raise AssertionError("a fault that cannot be mended has been recorded")


class _Fault:
    def __init__(
        self, source: Source, model: type[BaseModel], root: Where, error: ErrorDetails
    ) -> None:
        self.source = source
        self.model = model
        self.error = error
        self.kind = error["type"]
        self.inner: Where = tuple(step for step in error["loc"] if step != "[key]")
        self.where = (*root, *self.inner)
        self.steps = trail(source.data, self.where)[len(root) :]
        self.name = next(
            (step for step in reversed(self.where) if isinstance(step, str)), "the file"
        )

    def mend(self) -> bool:
        """Record the fault and take it out of the data. False if nothing would be left to check."""
        if self.kind == "extra_forbidden":
            return self.unknown_key()
        if self.kind == "missing":
            return self.missing()
        if self.error["input"] is None and self.steps and self.is_section():
            return self.cut()  # a section whose items are all commented out
        message, _, way_out = self.explain().rpartition(": ")
        if not message:  # there was no way out after a colon
            message = way_out
            way_out = ""
        self.source.error(self.where, message, way_out, key="[key]" in self.error["loc"])
        return self.where != ("version",) and self.cut()

    def is_section(self) -> bool:
        node, key = self.steps[-1]
        return isinstance(node, Map) and (
            key in _MAY_BE_EMPTY or (node is self.source.data and key != "version")
        )

    def explain(self) -> str:
        if self.kind == "value_error":
            return str(self.error["ctx"]["error"])
        found = self.error["input"]
        if found is None and ":" in self.name:
            return f"`{self.name}` is read as one key: put a space after the colon"
        if self.where == ("torch",):
            return "`torch` takes a mapping of settings: list torch's releases under `axes`"
        if self.kind == "literal_error" and isinstance(found, str):
            choices = (
                self.error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            )
            return f"`{self.name}` cannot be '{found}': {suggest(found, choices)}"
        expected = _EXPECTED.get(self.kind) or _EXPECTED.get(self.kind.partition("_")[0])
        if not expected:
            return (
                f"`{self.name}` is out of range: {self.error['msg'].replace('Input', 'it').lower()}"
            )
        if isinstance(found, dict) and self.kind == "string_type":
            return f"`{self.name}` takes {expected}, not a mapping: quote text that starts with {{ or holds a colon"
        kind = {Map: "a mapping", Seq: "a list", type(None): "nothing"}.get(
            type(found), f"'{found}'"
        )
        return f"`{self.name}` takes {expected}, not {kind}: write {expected}"

    def unknown_key(self) -> bool:
        slot = self.steps[-1]
        assert isinstance(slot, InMap)
        node, key = slot
        known = _keys(self.model, self.inner[:-1])
        close = near_miss(key, known)
        hint = suggest(key, known)
        if " " in key and "run" in known:
            hint = "quote a command that holds a colon"
        elif ":" in key:
            hint = "put a space after the colon"
        self.source.error(self.where, f"unknown key '{key}'", hint, key=True)
        if close and close not in node:
            node[close] = node[key]
            node.spans[close] = node.spans[key]
        return self.cut()

    def missing(self) -> bool:
        if self.where == ("version",) and isinstance(self.source.data, Map):
            self.source.error((), "`version` is missing", "start the file with `version: 1`")
            self.source.data["version"] = "1"
            self.source.data.spans["version"] = ((0, 0, 1), (0, 0, 1))
            return True
        what = f"`{self.name}`" if isinstance(self.where[-1], str) else f"a value of `{self.name}`"
        self.source.lacks(self.where, f"{what} is missing here", "add it")
        return self.cut()

    def cut(self) -> bool:
        if not self.steps:
            return False
        self.steps[-1].cut()
        return True


def _keys(annotation: Any, where: Where) -> list[str]:
    """The keys that the model takes at this place."""
    arguments = get_args(annotation)
    if get_origin(annotation) in (list, dict):
        return _keys(arguments[-1], where[1:])
    if arguments:  # annotated, or optional
        return _keys(arguments[0], where)
    fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
    return _keys(fields[str(where[0])].annotation, where[1:]) if where else list(fields)
