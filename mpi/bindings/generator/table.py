"""Reads all the files of the table into one Api."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import declarations
from .model import Api, Area
from .rows import RowReader
from .syntax import Statement, TableError, statements


def read_table(folder: Path) -> Api:
    api = Api()
    rows = RowReader(api.kinds)
    declare: dict[str, Callable[[Statement], None]] = {
        "constants": partial(declarations.read_constants, api),
        "kind": partial(declarations.read_kind, api),
        "handle": partial(declarations.read_handle, api),
        "enum": partial(declarations.read_choice, api),
        "flags": partial(declarations.read_choice, api),
        "group": rows.read_group,
        "list": rows.read_list,
    }

    def read_into(area: Area, statement: Statement) -> None:
        if statement.keyword == "include":
            area.includes.append(statement.text.split(maxsplit=1)[1])
        elif statement.keyword == "set":
            area.default_set = statement.text.split()[1]
        else:
            area.functions += rows.read_function(statement, area.default_set)

    # Declarations come first, so that a row may use those of any file.
    first: list[tuple[Callable[[Statement], None], Statement]] = []
    then: list[tuple[Callable[[Statement], None], Statement]] = []
    for path in sorted(folder.glob("*.api")):
        api.areas.append(Area(path.stem))
        for statement in statements(path):
            if statement.keyword in declare:
                first.append((declare[statement.keyword], statement))
            else:
                then.append((partial(read_into, api.areas[-1]), statement))
    for read, statement in [*first, *then]:
        try:
            read(statement)
        except TableError as error:
            raise TableError(f"{statement.place}: {error}") from None
    return api
