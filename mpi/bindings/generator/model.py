"""What the table says, once it has been read."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum


def full_name(name: str) -> str:
    """The table leaves out MPI_, but no other prefix. A name that starts with MPIR_ is for our own libraries alone."""
    return name if name.startswith(("MPIR_", "MPIX_", "MSMPI_", "OMPI_")) else f"MPI_{name}"


def is_private(name: str) -> bool:
    return name.startswith("MPIR_")


def public_name(name: str) -> str:
    """A row named MPIR_Fortran_X is what Fortran programs get when they call MPI_X."""
    return full_name(name.removeprefix("MPIR_Fortran_")) if name.startswith("MPIR_Fortran_") else name


@dataclass
class FortranAbi:
    """What Fortran programs that were built for an ABI import, besides the standard's names."""

    has_descriptors: bool = False  # mpi_f08 passes its buffers as arrays of assumed rank
    renames: list[tuple[str, str]] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)  # each symbol's entry point
    constant_prefixes: list[str] = field(default_factory=list)
    type_modules: list[str] = field(default_factory=list)


@dataclass
class Abi:
    """One binary interface, as its file in ../abi states it."""

    base: str = ""  # the ABI whose values, traits and Fortran modules it starts from
    traits: dict[str, str] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)
    symbols: dict[str, str] = field(default_factory=dict)  # of each predefined handle's exported object
    synonyms: dict[str, str] = field(default_factory=dict)  # further symbols, with their constants
    object_bytes: dict[str, int] = field(default_factory=dict)
    sets: list[str] = field(default_factory=list)
    omitted: list[str] = field(default_factory=list)
    renames: list[tuple[str, str]] = field(default_factory=list)
    fortran: FortranAbi = field(default_factory=FortranAbi)

    @property
    def handles_are_addresses(self) -> bool:
        return bool(self.symbols)


class Direction(Enum):
    IN = "in"
    OUT = "out"
    OPTIONAL_OUT = "out?"
    INOUT = "inout"
    FREED = "freed"


@dataclass(frozen=True)
class Constant:
    name: str
    c_type: str
    meaning: str  # for a predefined handle, the C++ expression for its object
    value: str = ""


@dataclass(frozen=True)
class Kind:
    """A sort of parameter: its C type, and the C++ that checks and converts it."""

    name: str
    c_type: str
    large_c_type: str
    fields: dict[str, str]

    def type_for(self, large: bool) -> str:
        return self.large_c_type if large else self.c_type


@dataclass(frozen=True)
class Handle:
    name: str
    c_type: str
    cpp_type: str
    fields: dict[str, str]
    tag: int  # the bits of a handle that tell its kind


@dataclass(frozen=True)
class Choice:
    """Named constants that stand for the enumerators of an enum or, as flags, for the members of a struct."""

    name: str
    cpp_type: str
    error_class: str
    members: dict[str, str]
    flags: bool


@dataclass(frozen=True)
class Parameter:
    """One parameter of a C function."""

    name: str
    kind: Kind
    direction: Direction = Direction.IN
    arguments: tuple[str, ...] = ()
    length: str | None = None  # empty for an array of unstated length
    condition: str = ""
    otherwise: str = ""
    source: str = ""  # for an output, where its value comes from if not from the body

    @property
    def is_array(self) -> bool:
        return self.length is not None

    @property
    def is_output(self) -> bool:
        return self.direction in (Direction.OUT, Direction.OPTIONAL_OUT)


@dataclass(frozen=True)
class Composite:
    """One C++ value made from several parameters."""

    name: str
    expression: str
    condition: str
    otherwise: str


@dataclass(frozen=True)
class Function:
    name: str  # in full, such as MPI_Send
    parameters: tuple[Parameter, ...]
    composites: tuple[Composite, ...]
    options: dict[str, str]
    body: str
    large: bool = False


@dataclass
class Area:
    name: str
    default_set: str = ""
    includes: list[str] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)


@dataclass
class Api:
    """The whole table, or the part of it that one ABI has."""

    abi: Abi = field(default_factory=Abi)
    on_windows: bool = False
    constants: list[Constant] = field(default_factory=list)
    kinds: dict[str, Kind] = field(default_factory=dict)
    handles: list[Handle] = field(default_factory=list)
    choices: dict[str, Choice] = field(default_factory=dict)
    areas: list[Area] = field(default_factory=list)

    @property
    def functions(self) -> list[Function]:
        return [function for area in self.areas for function in area.functions]
