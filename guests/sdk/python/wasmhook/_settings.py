"""Builds a settings dataclass from JSON, and checks each value against its annotation."""

from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints


class BadSettings(ValueError):
    pass


def convert(kind: Any, value: Any, name: str) -> Any:
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        for option in parts:
            try:
                return convert(option, value, name)
            except BadSettings:
                continue
    elif isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        return _instance(kind, value, name)
    elif origin is list and parts and isinstance(value, list):
        return [convert(parts[0], item, f"{name}[{index}]") for index, item in enumerate(value)]
    elif origin is dict and parts and isinstance(value, dict):
        return {key: convert(parts[1], item, f"{name}.{key}") for key, item in value.items()}
    elif origin is float and type(value) is int:
        return float(value)
    elif kind is Any or type(value) is origin or (origin is Literal and value in parts):
        return value
    wanted = kind.__name__ if isinstance(kind, type) else kind
    raise BadSettings(f"{name} must be {wanted}, not {value!r}")


def _instance(kind: Any, values: dict[str, Any], name: str) -> Any:
    kinds, known = get_type_hints(kind), [field.name for field in fields(kind)]
    for key in values.keys() - known:
        raise BadSettings(f"{name}.{key} is unknown; the keys are: {', '.join(known) or 'none'}")
    converted = {key: convert(kinds[key], item, f"{name}.{key}") for key, item in values.items()}
    try:
        return kind(**converted)
    except (TypeError, ValueError) as error:
        raise BadSettings(f"{name}: {error}") from None
