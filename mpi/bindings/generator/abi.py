"""Reads the file of one binary interface, and cuts the table down to what that has."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

from .model import Abi, Api, Constant, FortranAbi, Function, full_name
from .syntax import Statement, TableError, cut, statements


def _expanded(pattern: str) -> list[str]:
    """As a shell expands braces."""
    match = re.search(r"\{(.*?)\}", pattern)
    if match is None:
        return [pattern]
    return [name for choice in match[1].split(",") for name in _expanded(pattern.replace(match[0], choice, 1))]


def _read_export(abi: Abi, keyword: str, words: list[str]) -> None:
    if keyword == "set":
        abi.sets += words
    elif keyword == "omit":
        abi.omitted += words
    elif keyword == "rename":
        abi.renames.append((words[0], words[1]))
    else:
        raise TableError(f"exports has no line {keyword}")


def _read_fortran(fortran: FortranAbi, keyword: str, words: list[str]) -> None:
    if keyword == "descriptors":
        fortran.has_descriptors = True
    elif keyword == "rename":
        fortran.renames.append((words[0], words[1]))
    elif keyword == "alias":
        fortran.aliases |= {symbol: words[0] for pattern in words[1:] for symbol in _expanded(pattern)}
    elif keyword == "constants":
        fortran.constant_prefixes += words
    elif keyword == "types":
        fortran.type_modules += words
    else:
        raise TableError(f"fortran has no line {keyword}")


def _read_statement(abi: Abi, statement: Statement) -> None:
    for line in statement.rest:
        first, *words = line.split()
        if statement.head == "traits":
            abi.traits[first] = cut(line, " ")[1]
        elif statement.head == "values":
            abi.values[full_name(first)] = words[0]
            abi.symbols |= {full_name(first): symbol for symbol in words[1:]}
        elif statement.head == "synonyms":
            abi.synonyms[first] = full_name(words[0])
        elif statement.head == "objects":
            abi.object_bytes[first] = int(words[0])
        elif statement.head == "exports":
            _read_export(abi, first, words)
        elif statement.head == "fortran":
            _read_fortran(abi.fortran, first, words)
        else:
            raise TableError(f"there is no statement {statement.head}")


def read_abi(path: Path) -> Abi:
    abi = Abi()
    for statement in statements(path):
        try:
            if statement.keyword == "base":
                abi.base = statement.head.split()[1]
                base = read_abi(path.with_stem(abi.base))
                abi.traits = base.traits
                abi.values = {name: value for name, value in base.values.items() if not name.startswith("MPIX_")}
            _read_statement(abi, statement)
        except TableError as error:
            raise TableError(f"{statement.place}: {error}") from None
    return abi


def further_names(renames: list[tuple[str, str]], name: str) -> list[str]:
    return [match.expand(new) for old, new in renames if (match := re.fullmatch(old, name))]


def restricted(table: Api, abi: Abi, on_windows: bool) -> Api:
    def is_exported(function: Function) -> bool:
        is_omitted = any(re.fullmatch(pattern, function.name) for pattern in abi.omitted)
        return function.options["set"] in ("", *abi.sets) and not is_omitted

    if unknown := abi.values.keys() - {each.name for each in table.constants}:
        raise TableError(f"the ABI gives a value to {unknown.pop()}, which the table does not declare")
    constants: list[Constant] = [
        replace(each, value=abi.values[each.name])
        for each in table.constants
        if each.name in abi.values and (on_windows or not each.name.startswith("MPIR_NARROW_"))
    ]
    handles = [each for each in table.handles if full_name(each.fields["null"]) in abi.values]
    areas = [replace(area, functions=list(filter(is_exported, area.functions))) for area in table.areas]
    return replace(table, abi=abi, on_windows=on_windows, constants=constants, handles=handles, areas=areas)
