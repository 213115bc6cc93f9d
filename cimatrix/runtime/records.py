"""Typed records to JSON data and back, by their annotations. A record is a named tuple."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, cast, get_args, get_origin

T = TypeVar("T")
Json = str | int | float | bool | Sequence["Json"] | Mapping[str, "Json"] | None
Reader = Callable[[object], object]

_HYPHENATED: set[type] = set()


def hyphenated(record: type[T]) -> type[T]:
    """Marks a record whose keys have `-` where its attributes have `_`."""
    _HYPHENATED.add(record)
    return record


def encode(value: object, *, sparse: bool = False) -> Json:
    """With `sparse`, a record's attributes that have their default are left out."""
    if hasattr(value, "_fields"):
        return encode_record(value, sparse=sparse)
    if isinstance(value, dict):
        return {key: encode(item, sparse=sparse) for key, item in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], str):
        return value
    if isinstance(value, list | tuple):
        return [encode(item, sparse=sparse) for item in value]
    return cast(Json, value)


def encode_record(record: Any, *, sparse: bool = False) -> dict[str, Json]:
    defaults = record._field_defaults if sparse else {}
    return {
        _key(type(record), name): encode(value, sparse=sparse)
        for name, value in record._asdict().items()
        if name not in defaults or value != defaults[name]
    }


def decode(kind: type[T], data: object, *, sparse: bool = True) -> T:
    """Raises ValueError unless the data is of this kind. With `sparse`, defaults may be left out."""
    return cast(T, _reader(cast(object, kind), sparse)(data))


def _key(record: type, name: str) -> str:
    return name.replace("_", "-") if record in _HYPHENATED else name


def _checked(kind: type[T], data: object) -> T:
    if not isinstance(data, kind):
        raise ValueError(f"expected {kind.__name__}, found {type(data).__name__}")
    return data


@cache
def _reader(kind: Any, sparse: bool) -> Reader:
    origin = get_origin(kind)
    if kind == list[str]:
        return _texts
    if kind == dict[str, str]:
        return _mapping_of_texts
    if origin is not None:
        return _GENERIC[origin](*(_reader(argument, sparse) for argument in get_args(kind)))
    if hasattr(kind, "_fields"):
        return _record(kind, sparse)
    if kind is float:
        return _number
    if kind in (str, int, bool, NoneType):
        return lambda data: _checked(kind, data)
    return lambda data: kind(_checked(str, data))  # an enum or a version


def _texts(data: object) -> object:
    """A result lists thousands of tests, which are too many to check one by one."""
    if not set(map(type, _checked(list, data))) <= {str}:
        raise ValueError("expected a list of texts")
    return data


def _mapping_of_texts(data: object) -> object:
    _texts(list(_checked(dict, data).values()))
    return data


def _number(data: object) -> object:
    return data if isinstance(data, int) else _checked(float, data)


def _list(item: Reader) -> Reader:
    return lambda data: list(map(item, _checked(list, data)))


def _tuple(*items: Reader) -> Reader:
    return lambda data: tuple(
        read(one) for read, one in zip(items, _checked(list, data), strict=True)
    )


def _dict(key: Reader, item: Reader) -> Reader:
    return lambda data: {key(name): item(one) for name, one in _checked(dict, data).items()}


def _either(*choices: Reader) -> Reader:
    def read(data: object) -> object:
        for choice in choices[:-1]:
            try:
                return choice(data)
            except ValueError:
                continue
        return choices[-1](data)

    return read


def _record(record: Any, sparse: bool) -> Reader:
    names = {_key(record, name): name for name in record._fields}
    needed = {
        key for key, name in names.items() if not sparse or name not in record._field_defaults
    }
    kinds = record.__annotations__

    def read(data: object) -> object:
        given = _checked(dict, data)
        if not needed <= given.keys() <= names.keys():
            raise ValueError(f"these are not the keys of a {record.__name__}")
        return record(
            **{names[key]: _reader(kinds[names[key]], sparse)(one) for key, one in given.items()}
        )

    return read


_GENERIC: dict[object, Callable[..., Reader]] = {
    list: _list,
    tuple: _tuple,
    dict: _dict,
    UnionType: _either,
}
