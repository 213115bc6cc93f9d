"""The kinds of value in `matrix.yml`. The reader hands over only text, lists and mappings."""

import re
from collections.abc import Callable
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

T = TypeVar("T")
_SCALAR = {"type": ["string", "number", "boolean"]}


class Model(BaseModel):
    # Only the outermost model is ever compiled, which keeps start-up short.
    model_config = ConfigDict(
        extra="forbid", defer_build=True, alias_generator=lambda name: name.replace("_", "-")
    )


class Read:
    """Prepares what was typed for the annotated type, and tells an editor what may be typed."""

    def __init__(
        self,
        prepare: Callable[[object], object] | None,
        describe: Callable[[JsonSchemaValue], JsonSchemaValue],
    ) -> None:
        self.prepare = prepare
        self.describe = describe

    def __get_pydantic_core_schema__(
        self, source: type, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        schema = handler(source)
        return (
            core_schema.no_info_before_validator_function(self.prepare, schema)
            if self.prepare
            else schema
        )

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        return self.describe(handler(schema))


def doc(text: str, default: object = None) -> Any:
    # A plain default would be deep-copied for every row, and pydantic is slow to inspect `list` itself.
    if default == []:
        return Field(default_factory=lambda: [], description=text)  # noqa: PIE807
    if default == {}:
        return Field(default_factory=lambda: {}, description=text)  # noqa: PIE807
    return Field(default, description=text)


def matching(pattern: str, what: str) -> Read:
    def check(value: object) -> object:
        if isinstance(value, str) and not re.fullmatch(pattern, value, re.DOTALL):
            raise ValueError(f"'{value}' is not {what}")
        return value

    return Read(check, lambda _: dict(_SCALAR))


def not_empty(way_out: str, kind: type | tuple[type, ...] = (list, dict)) -> Read:
    """For a key whose absence means something else than none."""

    def check(value: object) -> object:
        if isinstance(value, kind) and not value and not getattr(value, "was_cut", False):
            raise ValueError(f"this is empty: {way_out}")
        return value

    return Read(check, lambda schema: schema)


def short_for(key: str, kind: type | tuple[type, ...], schema: JsonSchemaValue) -> Read:
    """Lets a value of this kind stand for a mapping that has only `key`."""
    return Read(
        lambda value: {key: value} if isinstance(value, kind) else value,
        lambda full: {"anyOf": [schema, full]},
    )


Text = Annotated[str, Read(None, lambda _: dict(_SCALAR))]
Words = Annotated[str, matching(r".*\S.*", "allowed to be blank")]
Name = Annotated[
    str,
    matching(
        r"[A-Za-z0-9][A-Za-z0-9_.-]{0,59}", "a name: use up to 60 letters, digits, '.', '_' and '-'"
    ),
]
VARIABLE = r"(?!CIMATRIX_)[A-Za-z_][A-Za-z0-9_]*"
Variable = Annotated[
    str,
    matching(
        VARIABLE,
        "a variable that can be set: use letters, digits and '_', and not CIMATRIX_ first",
    ),
]
Version = Annotated[str, matching(r"[0-9]{1,9}(\.[0-9]{1,9})*", "a version")]
Minor = Annotated[
    str, matching(r"[0-9]{1,3}\.[0-9]{1,3}", "a version of two numbers, such as 13.0")
]
Branch = Annotated[str, matching(r"[0-9]{3,4}", "a driver branch, such as 580")]
Date = Annotated[str, matching(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", "a date: write it as 2027-06-30")]
Package = Annotated[str, matching(r"[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?", "a package's name")]
NoExpression = Annotated[
    str,
    matching(
        r"(?!.*\$\{\{).*",
        "allowed to hold a GitHub expression here: write the value, or a placeholder such as {gpu}",
    ),
]
Env = dict[
    Variable,
    Annotated[Text, Read(lambda value: "" if value is None else value, lambda schema: schema)],
]
Many = Annotated[
    list[T],
    Read(
        lambda value: value if isinstance(value, list) else [value],
        lambda schema: {"anyOf": [schema["items"], schema]},
    ),
]
Condition = Many[dict[str, object]]  # planning reads it, since it needs the catalog
When = Annotated[
    Condition, not_empty("a list means any of its conditions; leave `when` out for every row", list)
]


def _from_the_root(path: object) -> object:
    if not isinstance(path, str):
        return path
    parts = path.replace("\\", "/").removeprefix("./").removesuffix("/").split("/")
    if path.startswith("!"):
        raise ValueError(f"'{path}' is a negation, which paths cannot have: list what is meant")
    if "::" in path or re.search(r"\{.*,.*\}|\*[^/]*\[|\][^/]*\*", path):
        raise ValueError(
            f"'{path}' is no path: write one file, folder or glob, with only * and ** as wildcards"
        )
    if path != path.strip() or {"", ".", ".."} & set(parts):
        raise ValueError(
            f"'{path}' does not start at the repository's root: write it as src/pkg, or as ** for all"
        )
    return path


FilePath = Annotated[str, Read(_from_the_root, lambda _: dict(_SCALAR))]


def _usable_address(text: object) -> object:
    if not (isinstance(text, str) and "://" in text):
        return text
    try:
        parts = urlsplit(text)
        _ = parts.port  # reading it is what checks it
    except ValueError:
        raise ValueError(f"'{text}' is no address: mend its host or its port") from None
    if parts.scheme != "file" and not parts.hostname:
        raise ValueError(f"'{text}' is no address: it has no host")
    return text


NameOrAddress = Annotated[str, Read(_usable_address, lambda _: dict(_SCALAR))]
