"""Makes the C++ of libmpifort: an entry point for each routine, under all of its names."""

from __future__ import annotations

from .c_function import block
from .c_sources import NOTICE
from .fortran_constants import callback_names
from .fortran_forms import Argument
from .fortran_routines import Routine, Sections
from .model import Api


def _names(entry: str, symbols: list[str]) -> list[str]:
    pairs = [(symbol, ("P" if symbol.isupper() else "p") + symbol) for symbol in symbols]
    return [f"TESSERA_FORTRAN_NAMES({entry}, {symbol}, {profiling})" for symbol, profiling in pairs]


def _spellings(name: str) -> list[str]:
    return [name.upper(), *(name.lower() + suffix for suffix in ("", "_", "__"))]


def _head(routine: Routine, entry: str, descriptors: list[Argument]) -> str:
    parameters = [
        f"const Descriptor* f_{each.name}" if each in descriptors else each.c_parameter for each in routine.dummies
    ]
    parameters += ["MPI_Fint* ierror"] * routine.has_ierror
    parameters += [f"std::size_t length_of_{each.name}" for each in routine.dummies if each.has_length]
    return f'extern "C" {routine.result or "void"} {entry}({", ".join(parameters)})'


def _gives_address(routine: Routine) -> bool:
    return any("is_f08" in each.after for each in routine.arguments)


def _entry(routine: Routine, entry: str, is_f08: bool) -> list[str]:
    call = f"P{routine.function.name}({', '.join(each.value for each in routine.arguments)})"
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


def _entries(routine: Routine) -> list[str]:
    entry = f08_entry = f"fortran_{routine.name}"
    lines = _entry(routine, entry, is_f08=not routine.in_f90)
    if routine.in_f90:
        lines += _names(entry, _spellings(routine.name))
        if any(each.name == "baseptr" for each in routine.arguments):
            lines += _names(entry, _spellings(f"{routine.name}_cptr"))
    if routine.any_rank_dummies:
        lines += [line for prefix in ("", "p") for line in _any_rank_entry(routine, prefix + routine.name.lower())]
    if not routine.in_f08:
        return lines
    if routine.has_buffers:
        f08_entry = f"f08_{routine.name}"
        lines += _descriptor_entry(routine, f08_entry, entry)
    elif routine.in_f90 and _gives_address(routine):
        f08_entry = f"f08_{routine.name}"
        lines += _entry(routine, f08_entry, is_f08=True)
    return [*lines, *_names(f08_entry, [f"{routine.f08_name.lower()}_"])]


def entries_source(api: Api, routines: dict[str, Routine]) -> str:
    lines = [f"// {NOTICE}", '#include "mpi/bindings/fortran/entry.hpp"', "", "namespace tessera::mpi::fortran {", ""]
    for routine in routines.values():
        lines += [*_entries(routine), ""]
    for name, entry in callback_names(api).items():
        lines += _names(f"fortran_{entry}", _spellings(name))
    return "\n".join([*lines, "", "}  // namespace tessera::mpi::fortran", ""])
