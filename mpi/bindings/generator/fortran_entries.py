"""Makes the C++ of the Fortran bindings: the entry points of each routine, under all of their names.

MPI_X calls C's MPI_X, so that a profiler of C's names sees it. PMPI_X calls PMPI_X, so that one of both languages'
names sees it only once. A DLL cannot call a program's replacements, so there both names are the one entry point.
"""

from __future__ import annotations

import re
import zlib

from .abi import further_names
from .c_function import block
from .c_sources import NOTICE
from .fortran_constants import callback_names, handle_constants
from .fortran_forms import Argument
from .fortran_routines import Routine, Sections
from .model import Api, is_private


def _names(entry: str, symbols: list[str]) -> list[str]:
    return [f"TESSERA_FORTRAN_NAME({entry}, {symbol})" for symbol in symbols]


def _spellings(name: str) -> list[str]:
    return [name.upper(), *(name.lower() + suffix for suffix in ("", "_", "__"))]


def _head(routine: Routine, entry: str, descriptors: list[Argument]) -> str:
    parameters = [
        f"const Descriptor* f_{each.name}" if each in descriptors else each.c_parameter for each in routine.dummies
    ]
    parameters += ["MPI_Fint* ierror"] * routine.has_ierror
    parameters += [f"TextLength length_of_{each.name}" for each in routine.dummies if each.has_length]
    return f'extern "C" {routine.result or "void"} {entry}({", ".join(parameters)})'


def _gives_address(routine: Routine) -> bool:
    return any("is_f08" in each.after for each in routine.arguments)


def _entry(routine: Routine, entry: str, callee: str, is_f08: bool) -> list[str]:
    call = f"{callee}({', '.join(each.value for each in routine.arguments)})"
    steps = [f"constexpr bool is_f08 = {str(is_f08).lower()};"] * _gives_address(routine)
    steps += [each.before for each in routine.arguments if each.before]
    steps.append(
        f"return {call};" if routine.result else f"report({call}, ierror);" if routine.has_ierror else f"{call};"
    )
    steps += [each.after for each in routine.arguments if each.after]
    return block(_head(routine, entry, []), steps)


def _copy_sections(routine: Routine, buffers: list[Argument], passed: dict[str, str]) -> list[str]:
    passed |= {each.name: f"copies.{'read' if each.is_input else 'change'}(*f_{each.name})" for each in buffers}
    return [f"SectionCopies copies{'(f_request, ierror)' * routine.has_request};"]


def _check_sections(routine: Routine, buffers: list[Argument], passed: dict[str, str]) -> list[str]:
    steps = []
    for buffer in buffers:
        name = buffer.name
        is_usable = f"is_contiguous(*f_{name})"
        if routine.sections is Sections.DESCRIBED:
            count, datatype = (each.name for each in routine.dummies[routine.dummies.index(buffer) + 1 :][:2])
            steps.append(f"const DescribedSection s_{name}(*f_{name}, *f_{count}, *f_{datatype});")
            passed |= {count: f"s_{name}.count(f_{count})", datatype: f"s_{name}.type(f_{datatype})"}
            is_usable = f"s_{name}.is_usable()"
        steps.append(
            f'if (!{is_usable}) return report(PMPIR_Refuse_section("{routine.small_name}", "{name}"), ierror);'
        )
    return steps


def _check_kinds(routine: Routine, buffers: list[Argument]) -> list[str]:
    return [
        f"if (is_wider_than(*f_{each.name}, *f_{datatype.name})) return report("
        f'PMPIR_Refuse_kind("{routine.small_name}", "{each.name}", f_{each.name}->element_bytes), ierror);'
        for each in buffers
        if (datatype := routine.datatype_of(each))
    ]


def _any_rank_entry(routine: Routine, name: str) -> list[str]:
    """For the module mpi. It goes on to the routine's usual name, which a profiling library may have replaced."""
    arrays = routine.any_rank_dummies
    passed = [
        f"static_cast<const {'MPI_Aint' if 'ADDRESS' in each.f90.type else 'int'}*>(copies.read(*f_{each.name}))"
        if each in arrays
        else f"f_{each.name}"
        for each in routine.dummies
    ]
    entry = f"any_rank_{name}"
    steps = ["SectionCopies copies;", f"as_{name}_({', '.join(passed)}, ierror);"]
    names = [f"TESSERA_FORTRAN_NAME({entry}, {name}_any_rank{suffix})" for suffix in ("", "_", "__")]
    return [*block(_head(routine, entry, arrays), steps), *names]


def _descriptor_entry(routine: Routine, entry: str, inner: str) -> list[str]:
    buffers = [each for each in routine.dummies if each.is_buffer]
    passed = {each.name: f"f_{each.name}{'->address' * each.is_buffer}" for each in routine.dummies}
    steps = _check_kinds(routine, buffers)
    if routine.sections is Sections.COPIED:
        steps += _copy_sections(routine, buffers, passed)
    elif routine.sections is not Sections.ADDRESSED:
        steps += _check_sections(routine, buffers, passed)
    lengths = [f"length_of_{each.name}" for each in routine.dummies if each.has_length]
    steps.append(f"{inner}({', '.join([*passed.values(), *['ierror'] * routine.has_ierror, *lengths])});")
    return block(_head(routine, entry, buffers), steps)


def _entries(api: Api, routine: Routine, prefix: str) -> list[str]:
    name = prefix + routine.name
    callee = ("P" if is_private(routine.function.name) else prefix) + routine.function.name
    further = [prefix + each for each in further_names(api.abi.renames, routine.name)]
    entry = f08_entry = f"fortran_{name}"
    lines = _entry(routine, entry, callee, is_f08=not routine.in_f90)
    if routine.in_f90:
        with_pointer = [f"{name}_cptr"] * any(each.name == "baseptr" for each in routine.arguments)
        lines += _names(entry, [symbol for each in (name, *further, *with_pointer) for symbol in _spellings(each)])
    if routine.any_rank_dummies:
        lines += _any_rank_entry(routine, name.lower())
    if not routine.in_f08:
        return lines
    if routine.has_descriptors:
        f08_entry = f"fortran_f08_{name}"
        lines += _descriptor_entry(routine, f08_entry, entry)
    elif routine.in_f90 and _gives_address(routine):
        f08_entry = f"fortran_f08_{name}"
        lines += _entry(routine, f08_entry, callee, is_f08=True)
    symbols = [f"{each.lower()}_" for each in (prefix + routine.f08_name, *(f"{each}_f08" for each in further))]
    return [*lines, *_names(f08_entry, [*symbols, *further_names(api.abi.fortran.renames, symbols[0])])]


def _module_data(api: Api) -> list[str]:
    """What gfortran makes of the constants and types in another MPI's modules."""
    lines = [
        f"TESSERA_FORTRAN_CONSTANT({prefix}{name.lower()}, {value})"
        for prefix in api.abi.fortran.constant_prefixes
        for name, value in handle_constants(api).items()
    ]
    sizes = {each.c_type: "sizeof(MPI_Fint)" for each in api.handles} | {"MPI_Status": "sizeof(MPI_Status)"}
    for module in api.abi.fortran.type_modules:
        for c_type, size in sizes.items():
            name = f"{module}_{c_type.capitalize()}"
            lines.append(f"TESSERA_FORTRAN_TYPE({module}, {name}, {size}, {zlib.crc32(name.encode()) >> 1})")
    return lines


def entries_source(api: Api, routines: dict[str, Routine]) -> str:
    headers = ["entry", *["sections"] * api.abi.fortran.has_descriptors]
    lines = [f"// {NOTICE}", *(f'#include "mpi/bindings/fortran/{each}.hpp"' for each in headers)]
    lines += ["", "namespace tessera::mpi::fortran {", ""]
    for routine in routines.values():
        lines += [*([] if api.on_windows else _entries(api, routine, "")), *_entries(api, routine, "P"), ""]
    for name, entry in callback_names(api).items():
        lines += _names(f"fortran_{entry}", [*_spellings(name), *_spellings(f"P{name}")])
    for symbol, entry in api.abi.fortran.aliases.items():
        lines += _names(f"fortran_{'P' * (api.on_windows and entry.startswith('MPI_'))}{entry}", [symbol])
    return "\n".join([*lines, *_module_data(api), "", "}  // namespace tessera::mpi::fortran", ""])


def exported_names(source: str) -> dict[str, str]:
    """For a DLL, whose linker makes the names: each one's entry point in what entries_source gave."""
    pairs = re.findall(r"^TESSERA_FORTRAN_NAME\((\w+), (\w+)\)$", source, re.MULTILINE)
    return {name: entry for entry, symbol in pairs for name in (symbol, symbol.lstrip("Pp"))}
