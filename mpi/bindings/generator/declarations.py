"""Reads the statements that declare constants and kinds."""

from __future__ import annotations

from .model import Api, Choice, Constant, Handle, Kind, full_name
from .syntax import Statement, TableError, cut, expect, items


def _fields(statement: Statement) -> dict[str, str]:
    return dict(cut(line, " ") for line in statement.rest)


def _add_kind(api: Api, name: str, c_type: str, fields: dict[str, str]) -> None:
    if name in api.kinds:
        raise TableError(f"there already is a kind {name}")
    ordinary, large = cut(c_type, "|")
    api.kinds[name] = Kind(name, ordinary, large or ordinary, fields)


def read_constants(api: Api, statement: Statement) -> None:
    c_type = expect(r"constants (.+)", statement.head, "constants C_TYPE")[1]
    for line in statement.rest:
        names, meaning = cut(line, " = ")
        api.constants += [Constant(full_name(name), c_type, meaning) for name in names.split()]


def read_kind(api: Api, statement: Statement) -> None:
    name, c_type = expect(r"kind (\w+): (.+)", statement.head, "kind NAME: C_TYPE").groups()
    _add_kind(api, name, c_type, _fields(statement))


def read_handle(api: Api, statement: Statement) -> None:
    name, c_type, cpp_type = expect(
        r"handle (\w+): (\w+) as (\S+)", statement.head, "handle NAME: C_TYPE as CLASS"
    ).groups()
    fields = _fields(statement)
    # Tags 0 and 1 would give handles that look like some of MPICH's predefined ones.
    api.handles.append(Handle(name, c_type, cpp_type, fields, tag=len(api.handles) + 2))
    table = f"{name}_handles"
    shared = {
        "out": f"{table}.publish<{c_type}>($value)",
        "free": f"{table}.retire($value)",
        "array": f"{table}.objects<{cpp_type}>($value, $length, $name)",
    }
    if "null" in fields:
        shared["failed"] = f"put_if_possible<{c_type}>($pointer, {full_name(fields['null'])})"
    if "permanent" in fields:
        shared["freed"] = f"{table}.freeable<{cpp_type}>($value, $name)"
    if "handler" in fields:
        shared["handler"] = fields["handler"] or f"{table}.find<ErrorScope>($value)"
    _add_kind(api, name, c_type, {"in": f"{table}.object<{cpp_type}>($value, $name)", **shared})
    _add_kind(api, f"{name}?", c_type, {"in": f"{table}.object_or_null<{cpp_type}>($value, $name)", **shared})


def read_choice(api: Api, statement: Statement) -> None:
    keyword, name, cpp_type, error_class, members = expect(
        r"(enum|flags) (\w+): (\S+) else (\w+) = (.+)",
        statement.text,
        "enum NAME: TYPE else ERROR_CLASS = CONSTANT member, ...",
    ).groups()
    pairs = dict(cut(member, " ") for member in items(members))
    api.choices[name] = Choice(name, cpp_type, error_class, pairs, keyword == "flags")
    fields = {
        "in": f"decode_{name}($value, $name)",
        "out": f"encode_{name}($value)",
        "array": f"decode_each($value, $length, $name, decode_{name})",
    }
    _add_kind(api, name, "int", fields)
