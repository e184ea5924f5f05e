"""Makes mpif.h and the Fortran modules from the frames of an ABI that has them."""

from __future__ import annotations

import re
from pathlib import Path

from . import fortran_constants as constants
from .c_function import indented
from .fortran_forms import NUMBER_TYPES, Argument
from .fortran_routines import Routine, Sections
from .model import Api

_SIZED_TYPES = {"integer": (1, 2, 4, 8), "real": (4, 8, 16), "complex": (4, 8, 16), "logical": (1, 2, 4, 8)}


def _declaration(routine: Routine, argument: Argument, is_f08: bool) -> list[str]:
    dummy = argument.f08 if is_f08 else argument.f90
    attributes = dummy.attributes
    if argument.is_buffer and (routine.has_request or routine.sections is not Sections.COPIED):
        # With an intent, the compiler may take it that the call keeps no pointer to the buffer.
        attributes = "asynchronous" if is_f08 else ""
    shape = "(..)" if not is_f08 and argument in routine.any_rank_dummies else dummy.shape
    declared = f"{', '.join(filter(None, [dummy.type, attributes]))} :: {argument.name}{shape}"
    return [*[f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {argument.name}"] * dummy.is_unchecked, declared]


def _interface_body(routine: Routine, name: str, is_f08: bool) -> list[str]:
    names = [*(each.name for each in routine.dummies), *["ierror"] * routine.has_ierror]
    lines = ["import", *(line for each in routine.dummies for line in _declaration(routine, each, is_f08))]
    lines += [f"integer, {'optional, ' * is_f08}intent(out) :: ierror"] * routine.has_ierror
    if routine.result:
        lines.append(f"{NUMBER_TYPES[routine.result]} :: {name}")
    unit = "function" if routine.result else "subroutine"
    return [f"{unit} {name}({', '.join(names)})", *indented(lines), f"end {unit}"]


def _f90_interfaces(routines: dict[str, Routine]) -> list[str]:
    """Most are not generic, so that an array of any rank may be passed for one of rank one."""
    bodies, generics = [], []
    for each in routines.values():
        for name in (each.name, f"P{each.name}") if each.in_f90 else ():
            if each.any_rank_dummies:
                body = _interface_body(each, f"{name}_any_rank", False)
                generics += [f"interface {name}", *indented(body), "end interface"]
            else:
                bodies += _interface_body(each, name, False)
    return ["interface", *indented(bodies), "end interface", *generics]


def _generic_name(routine: Routine, routines: dict[str, Routine]) -> str:
    """Fortran cannot choose between two procedures by the interface of a callback alone."""
    pairs = zip(routine.f08_signature, routines[routine.small_name].f08_signature)
    is_distinct = any(large != small and not large.startswith("procedure") for large, small in pairs)
    return routine.small_name if is_distinct else routine.name


def _f08_interfaces(routines: dict[str, Routine]) -> list[str]:
    generics: dict[str, list[str]] = {}
    for each in routines.values():
        for prefix in ("", "P") if each.in_f08 else ():
            bodies = generics.setdefault(prefix + _generic_name(each, routines), [])
            bodies += _interface_body(each, prefix + each.f08_name, True)
    return [
        line for name, bodies in generics.items() for line in (f"interface {name}", *indented(bodies), "end interface")
    ]


def _handle_types(api: Api) -> tuple[list[str], list[str]]:
    """The types with their operators, and the operators' procedures."""
    declarations, procedures = [], []
    for handle in api.handles:
        declarations += [f"type, bind(C) :: {handle.c_type}", "  integer(c_int) :: MPI_VAL", "end type"]
        for operator, suffix in (("==", "eq"), ("/=", "neq")):
            name = f"{handle.c_type}_{suffix}"
            declarations += [f"interface operator({operator})", f"  module procedure {name}", "end interface"]
            declarations.append(f"private :: {name}")
            procedures += [
                f"elemental logical function {name}(left, right)",
                f"  type({handle.c_type}), intent(in) :: left, right",
                f"  {name} = left%MPI_VAL {operator} right%MPI_VAL",
                "end function",
            ]
    return declarations, procedures


def _sizeof() -> tuple[list[str], list[str]]:
    types = {f"{name}{kind}": f"{name}({kind})" for name, kinds in _SIZED_TYPES.items() for kind in kinds}
    types = {name: each.replace("(16)", "(real128)") for name, each in types.items()} | {"character": "character(*)"}
    names = ", ".join(f"MPI_Sizeof_{name}" for name in types)
    procedures = []
    for name, type_name in types.items():
        procedures += [
            f"subroutine MPI_Sizeof_{name}(x, size, ierror)",
            f"  {type_name}, intent(in) :: x(..)",
            "  integer, intent(out) :: size",
            "  integer, optional, intent(out) :: ierror",
            "  size = storage_size(x) / 8",
            "  if (present(ierror)) ierror = 0",
            "end subroutine",
        ]
    return ["interface MPI_Sizeof", f"  module procedure {names}", "end interface", f"private :: {names}"], procedures


def _common_blocks(api: Api, frames: Path) -> str:
    text = (frames / "common_blocks.inc").read_text(encoding="utf-8").rstrip()
    # Intel's compiler then uses the DLL's own. To gfortran these lines are comments.
    imports = [f"!DEC$ ATTRIBUTES DLLIMPORT :: {block}" for block in re.findall(r"common (/\w+/)", text)]
    return "\n".join([text, *imports * api.on_windows])


def fortran_files(api: Api, routines: dict[str, Routine], frames: Path) -> dict[str, str]:
    if not frames.exists():
        return {}
    handles, comparisons = _handle_types(api)
    sizeof, sizeof_procedures = _sizeof()
    parts = {
        "@KINDS@": constants.kind_constants(api),
        "@CONSTANTS@": constants.other_constants(api, typed_handles=False),
        "@F08_CONSTANTS@": constants.other_constants(api, typed_handles=True),
        "@COMMON_BLOCKS@": _common_blocks(api, frames),
        "@CALLBACKS@": constants.external_callbacks(api),
        "@F08_CALLBACKS@": constants.f08_callbacks(api),
        "@TYPES@": "\n".join(indented([*handles, *sizeof])),
        "@PROCEDURES@": "\n".join(indented([*comparisons, *sizeof_procedures])),
        "@INTERFACES@": "\n".join(indented(_f90_interfaces(routines))),
        "@F08_INTERFACES@": "\n".join(indented(_f08_interfaces(routines))),
    }
    files = {}
    for frame in frames.glob("*.in"):
        text = frame.read_text(encoding="utf-8")
        for marker, part in parts.items():
            text = text.replace(marker, part)
        files[frame.stem] = text
    return files
