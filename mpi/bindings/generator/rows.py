"""Reads the rows that declare functions, with the groups and lists of parameters that they share."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from .model import Composite, Direction, Function, Kind, Parameter, full_name
from .syntax import Statement, TableError, bracketed, cut, expect, items, renamed

_OPTIONS = {
    *("anytime", "lockless", "unlocked", "returns", "errors", "tool", "variadic", "blocks", "polls", "starts"),
    *("no_large", "no_fortran", "no_f08", "set"),
}


@dataclass(frozen=True)
class _Group:
    members: list[str]
    expression: str


@dataclass
class RowReader:
    kinds: dict[str, Kind]
    groups: dict[str, _Group] = field(default_factory=dict)
    lists: dict[str, list[str]] = field(default_factory=dict)

    def read_group(self, statement: Statement) -> None:
        signature, expression = cut(statement.text, " = ")
        name, members = expect(r"group (\w+)\((.+)\)", signature, "group NAME(PARAMETERS) = EXPRESSION").groups()
        self.groups[name] = _Group(items(members), expression)

    def read_list(self, statement: Statement) -> None:
        name, members = expect(r"list (\w+) = (.+)", statement.text, "list NAME = PARAMETERS").groups()
        self.lists[name] = items(members)

    def read_function(self, statement: Statement, default_set: str) -> list[Function]:
        """The function and its large-count twin; nothing for a row without a body."""
        signature, body = cut(statement.text, " = ")
        name, rest = expect(r"(\w+)(\(.*)", signature, "Name(PARAMETERS) [OPTIONS] = BODY").groups()
        declared, rest = bracketed(rest, "()")
        options = dict(cut(option, " ") for option in items(bracketed(rest, "[]")[0] or ""))
        if unknown := options.keys() - _OPTIONS:
            raise TableError(f"there is no option {unknown.pop()}")
        if not body:
            return []
        parts = [part for text in self._expanded(items(declared or "")) for part in self._parts(text)]
        function = Function(
            full_name(name),
            tuple(part for part in parts if isinstance(part, Parameter)),
            tuple(part for part in parts if isinstance(part, Composite)),
            {"set": default_set, **options},
            body,
            large=name.endswith("_c"),
        )
        widens = any(each.kind.c_type != each.kind.large_c_type for each in function.parameters)
        if function.large or "no_large" in options or not widens:
            return [function]
        return [function, replace(function, name=f"{function.name}_c", large=True)]

    def _expanded(self, texts: list[str]) -> list[str]:
        flat = []
        for text in texts:
            if not text.startswith("@"):
                flat.append(text)
            elif text[1:] in self.lists:
                flat += self._expanded(self.lists[text[1:]])
            else:
                raise TableError(f"there is no list {text[1:]}")
        return flat

    def _parts(self, text: str) -> list[Parameter | Composite]:
        text, source = cut(text, " = ")
        text, otherwise = cut(text, " else ")
        text, condition = cut(text, " if ")
        name, direction, kind, rest = expect(
            r"(\w+)(?:: +(?:(out\??|inout|freed) +)?(\w+\??)(.*))?", text, "NAME: [DIRECTION] KIND"
        ).groups("")
        kind = kind or name
        arguments, rest = bracketed(rest, "()")
        length, rest = bracketed(rest, "[]")
        expect("", rest, f"nothing more after the kind of {name}")
        if kind in self.groups:
            whole = Composite(name, self.groups[kind].expression, condition, otherwise)
            return self._members(self.groups[kind], whole, items(arguments or ""), length or "")
        if kind not in self.kinds:
            raise TableError(f"there is no kind {kind}")
        way = Direction(direction or "in")
        listed = tuple(items(arguments or ""))
        return [Parameter(name, self.kinds[kind], way, listed, length, condition, otherwise, source)]

    def _members(self, group: _Group, whole: Composite, names: list[str], length: str) -> list[Parameter | Composite]:
        formal = [cut(member, ":")[0] for member in group.members]
        if len(names) != len(formal):
            raise TableError(f"{whole.name} needs names for {', '.join(formal)}")
        # Under a condition each member is optional, and is only looked at when it is there.
        values = {old: f"(*{new})" if whole.condition else new for old, new in zip(formal, names)}
        values.update({f"c_{old}": f"c_{new}" for old, new in zip(formal, names)})
        values.update({f"name_of_{old}": f'"{new}"' for old, new in zip(formal, names)})
        parts: list[Parameter | Composite] = []
        for member, name in zip(group.members, names):
            (parameter,) = self._parts(member)
            if not isinstance(parameter, Parameter):
                raise TableError("a group cannot hold another group")
            arguments = tuple(renamed(each, values).replace("$length", length) for each in parameter.arguments)
            extent = parameter.length and renamed(parameter.length, values).replace("$length", length)
            parts.append(replace(parameter, name=name, arguments=arguments, length=extent, condition=whole.condition))
        return [*parts, replace(whole, expression=renamed(whole.expression, values).replace("$length", length))]
