"""Chooses the routines that Fortran has, and the C function behind each."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum, auto

from .c_header import return_type
from .fortran_forms import Argument, argument_of
from .model import Api, Function, public_name


class Sections(Enum):
    """What a routine of mpi_f08 does with an array section that has gaps."""

    COPIED = auto()  # it works on a contiguous copy, for as long as the call or its request lasts
    DESCRIBED = auto()  # no request tells when it is done, so a datatype describes the section
    REFUSED = auto()  # MPI keeps the memory
    ADDRESSED = auto()  # only the first element matters


_SECTIONS = {
    r"Put|Get|Accumulate|Get_accumulate|File_\w+_begin": Sections.DESCRIBED,
    r"Win_create|Win_attach|Buffer_attach|\w+_attach_buffer|Psend_init|Precv_init": Sections.REFUSED,
    r"Get_address|Free_mem|F_sync_reg|Win_detach|Fetch_and_op|Compare_and_swap|File_\w+_end": Sections.ADDRESSED,
}


@dataclass(frozen=True)
class Routine:
    name: str  # such as MPI_Send_c
    function: Function
    arguments: tuple[Argument, ...]  # one for each parameter in C
    result: str  # the C type of a function's result; empty for a subroutine
    has_descriptors: bool  # in mpi_f08

    @property
    def dummies(self) -> list[Argument]:
        return [each for each in self.arguments if each.c_parameter]

    @property
    def has_ierror(self) -> bool:
        return not self.result and "unlocked" not in self.function.options

    @property
    def has_request(self) -> bool:
        return any(each.kind.name == "request" and each.is_output for each in self.function.parameters)

    @property
    def in_f90(self) -> bool:
        return not self.function.large

    @property
    def in_f08(self) -> bool:
        return "no_f08" not in self.function.options

    @property
    def small_name(self) -> str:
        return self.name.removesuffix("_c")

    @property
    def f08_name(self) -> str:
        """The standard's name for the specific procedure, which a profiling library replaces."""
        return f"{self.name}_f08ts" if self.has_descriptors else f"{self.name}_f08"

    @property
    def sections(self) -> Sections:
        listed = (way for names, way in _SECTIONS.items() if re.fullmatch(f"MPI_({names})", self.small_name))
        return next(listed, Sections.COPIED)

    @property
    def any_rank_dummies(self) -> list[Argument]:
        """Programs that use mpi pass a vector collective 0 for an unused array, or an array of types for a type."""
        if not (self.in_f90 and self.has_descriptors and any(each.name.endswith("counts") for each in self.arguments)):
            return []
        return [each for each in self.dummies if each.name.endswith(("counts", "displs", "type", "types"))]

    def datatype_of(self, buffer: Argument) -> Argument | None:
        """The one datatype of a buffer's elements. Packed data has none."""
        if buffer.name == "inbuf" and self.name.startswith("MPI_Unpack"):
            return None
        later = self.dummies[self.dummies.index(buffer) :]
        datatype = next((each for each in later if each.f08.type == "type(MPI_Datatype)"), None)
        return datatype if datatype and not datatype.f08.shape else None

    @property
    def f08_signature(self) -> list[str]:
        """Addresses and counts are integers of one kind."""
        return [each.f08.type.replace("ADDRESS", "COUNT") for each in self.dummies]


def routines_of(api: Api) -> dict[str, Routine]:
    functions: dict[str, Function] = {}
    for function in api.functions:
        name = public_name(function.name)
        is_replacement = name != function.name
        if is_replacement or (name not in functions and not function.options.keys() & {"no_fortran", "tool"}):
            functions[name] = function
    routines: dict[str, Routine] = {}
    for name, function in sorted(functions.items()):
        arguments = tuple(argument_of(api, function, each) for each in function.parameters)
        result = return_type(api, function) * ("returns" in function.options)
        has_descriptors = api.abi.fortran.has_descriptors and any(each.is_buffer for each in arguments)
        routine = Routine(name, function, arguments, result, has_descriptors)
        if not function.large or routine.f08_signature != routines[routine.small_name].f08_signature:
            routines[name] = routine
    return routines
