"""Makes the library's C++ sources: one for each area of the table."""

from __future__ import annotations

from .abi import further_names
from .c_function import definition, indented
from .c_header import parameter_list, return_type
from .model import Api, Area, Choice, Function, full_name

NOTICE = "Generated from the table in mpi/bindings/api. Do not edit."
_NAMESPACE = "tessera::mpi::bindings"


def source(includes: list[str], lines: list[str]) -> str:
    head = [f"// {NOTICE}", *(f"#include {each}" for each in includes), "", f"namespace {_NAMESPACE} {{", ""]
    return "\n".join([*head, *lines, f"}}  // namespace {_NAMESPACE}", ""])


def _conversions(choice: Choice) -> list[str]:
    cpp = choice.cpp_type
    members = {full_name(constant): member for constant, member in choice.members.items()}
    listed = f"{'made of' if choice.flags else 'one of'} {', '.join(members)}"
    reject = f'reject(ErrorClass::{choice.error_class}, name, value, "is not {listed}");'
    if choice.flags:
        decode = [
            f"if ((value & ~({' | '.join(members)})) != 0) {reject}",
            f"{cpp} flags{{}};",
            *(f"flags.{member} = (value & {constant}) != 0;" for constant, member in members.items()),
            "return flags;",
        ]
        encode = [f"return {' | '.join(f'(value.{member} ? {constant} : 0)' for constant, member in members.items())};"]
    else:
        decode = [
            *(f"if (value == {constant}) return {cpp}::{member};" for constant, member in members.items()),
            reject,
        ]
        encode = [f"if (value == {cpp}::{member}) return {constant};" for constant, member in members.items()]
        encode.append("return MPI_UNDEFINED;")
    # Several areas may be compiled as one source.
    return [
        f"#ifndef TESSERA_CHOICE_{choice.name}",
        f"#define TESSERA_CHOICE_{choice.name}",
        f"[[maybe_unused]] static {cpp} decode_{choice.name}(int value, const char* name) {{",
        *indented(decode),
        "}",
        f"[[maybe_unused]] static int encode_{choice.name}({cpp} value) {{",
        *indented(encode),
        "}",
        "#endif",
        "",
    ]


def _aliases(api: Api, function: Function) -> list[str]:
    further = further_names(api.abi.renames, function.name)
    names = [function.name, *further, *(f"P{name}" for name in further)]
    prototypes = [f"{return_type(api, function)} {name}({parameter_list(function)})" for name in names]
    return [
        f'extern "C" TESSERA_MPI_API {each} __attribute__((weak, alias("P{function.name}")));' for each in prototypes
    ]


def area_source(api: Api, area: Area) -> str:
    used = {parameter.kind.name for function in area.functions for parameter in function.parameters}
    lines = [line for choice in api.choices.values() if choice.name in used for line in _conversions(choice)]
    for function in area.functions:
        lines += [*definition(api, function), *([] if api.on_windows else _aliases(api, function)), ""]
    return source(['"mpi/bindings/calls/wrapper.hpp"', *area.includes] if area.functions else [], lines)


def module_definition(exports: list[str]) -> str:
    return "\n".join([f"; {NOTICE}", "EXPORTS", *indented(exports), ""])


def c_exports(api: Api) -> list[str]:
    """A DLL has no weak symbols: there the linker gives each function its second name."""
    return [f"{each.name}=P{each.name}" for each in api.functions]
