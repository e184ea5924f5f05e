"""How Fortran passes each parameter: its declarations in the modules, and the C++ that makes a C argument of it.

A kind's `fortran` line names one of the forms in `_FORMS`. Without one, the C type decides.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from .c_header import declaration
from .model import Api, Direction, Function, Parameter
from .syntax import TableError, names_in

NUMBER_TYPES = {
    "int": "integer",
    "MPI_Fint": "integer",
    "MPI_Aint": "integer(MPI_ADDRESS_KIND)",
    "MPI_Count": "integer(MPI_COUNT_KIND)",
    "MPI_Offset": "integer(MPI_OFFSET_KIND)",
    "double": "real(8)",
}


@dataclass(frozen=True)
class Dummy:
    """The declaration of a dummy argument."""

    type: str
    attributes: str = ""
    shape: str = ""
    is_unchecked: bool = False  # it takes an actual argument of any type and rank


@dataclass(frozen=True)
class Argument:
    name: str
    c_parameter: str  # of the entry point; empty if Fortran has no such argument
    value: str  # what the C function is given
    f90: Dummy
    f08: Dummy
    before: str = ""
    after: str = ""
    has_length: bool = False  # a hidden argument follows all the others
    is_buffer: bool = False
    is_input: bool = True


def _plain(api: Api, function: Function, parameter: Parameter) -> Argument:
    name = parameter.name
    declared = declaration(parameter, function.large, f"f_{name}")
    base = declared.removeprefix("const ").split()[0].rstrip("*")
    by_reference = bool(re.search(r"[*[]", declared))
    is_input = not by_reference or declared.startswith("const ")
    is_handle = any(handle.c_type == base for handle in api.handles)
    # An output is not intent(out): programs pass one variable as a call's input and output, and it would be undefined.
    f90 = Dummy(
        NUMBER_TYPES.get(base, "integer"), f"intent({'in' if is_input else 'inout'})", "(*)" * ("[" in declared)
    )
    f08 = replace(f90, type=f"type({base})") if is_handle else f90
    if by_reference:
        return Argument(name, declared, f"f_{name}", f90, f08, is_input=is_input)
    return Argument(name, f"const {base}* f_{name}", f"*f_{name}", f90, f08)


def _typed(plain: Argument, type_name: str, shape: str | None = None) -> Argument:
    dummy = replace(plain.f90, type=type_name, shape=plain.f90.shape if shape is None else shape)
    return replace(plain, f90=dummy, f08=dummy)


def _logical(plain: Argument, _: Parameter) -> Argument:
    return _typed(plain, "logical")


# How many handles an array has, where no argument says it. ../fortran/handles.hpp has the functions.
_LENGTHS = {
    "comm.remote_size()": "peer_count(*f_comm)",
    "source_count(comm)": "neighbor_counts(*f_comm).sources",
    "destination_count(comm)": "neighbor_counts(*f_comm).destinations",
}


def _handle_count(function: Function, parameter: Parameter) -> str:
    given = parameter.length or "".join(parameter.arguments) or "max_datatypes"
    length = _LENGTHS.get(given, f"*f_{given}")
    if parameter.name == "sendtypes":
        return f"to_buffer(f_sendbuf) == MPI_IN_PLACE ? 0 : {length}"
    return f"{_AT_ROOT} ? {length} : 0" if "spawn" in function.name else length


def _handle(plain: Argument, function: Function, parameter: Parameter, c_type: str) -> Argument:
    """For a handle that is a pointer in C."""
    name = plain.name
    converted = replace(plain, c_parameter=f"{'const ' * plain.is_input}MPI_Fint* f_{name}")
    if plain.is_input and not plain.f90.shape:
        return replace(converted, value=f"from_integer<{c_type}>(*f_{name})")
    holder = "InputHandles" if plain.is_input else "OutputHandles" if parameter.is_output else "ChangedHandles"
    length = _handle_count(function, parameter) if plain.f90.shape else "1"
    return replace(converted, value=f"c_{name}.data()", before=f"{holder}<{c_type}> c_{name}(f_{name}, {length});")


def _buffer(plain: Argument, _: Parameter) -> Argument:
    intent = "intent(in)" if plain.is_input else ""
    return replace(
        plain,
        value=f"to_buffer(f_{plain.name})",
        f90=Dummy("type(*)", intent, "(*)", is_unchecked=True),
        f08=Dummy("type(*)", intent, "(..)"),
        is_buffer=True,
    )


def _address(plain: Argument, _: Parameter) -> Argument:
    """The module mpi takes an integer, a Cray pointer or a C_PTR."""
    return replace(plain, f90=Dummy("type(*)", "", "(*)", is_unchecked=True), f08=Dummy("type(c_ptr)", "intent(inout)"))


def _detached(plain: Argument, parameter: Parameter) -> Argument:
    """Only mpi_f08 gives the address back. The others are passed the buffer itself."""
    name = plain.name
    after = f"if (is_f08) put_detached(f_{name}, c_{name});"
    return replace(_address(plain, parameter), value=f"&c_{name}", before=f"void* c_{name} = nullptr;", after=after)


def _state(plain: Argument, _: Parameter) -> Argument:
    dummy = Dummy(NUMBER_TYPES["MPI_Aint"], "intent(in)")
    return replace(plain, f90=dummy, f08=dummy)


def _index(plain: Argument, _: Parameter) -> Argument:
    return replace(plain, after=f"count_from_one(f_{plain.name}, 1);")


def _indices(plain: Argument, _: Parameter) -> Argument:
    return replace(plain, before="*f_outcount = 0;", after=f"count_from_one(f_{plain.name}, *f_outcount);")


def _ranges(plain: Argument, _: Parameter) -> Argument:
    dummy = Dummy("integer", "intent(in)", "(3, *)")
    return replace(plain, f90=dummy, f08=dummy)


def _status(plain: Argument, _: Parameter) -> Argument:
    is_array = bool(plain.f90.shape)
    f90 = replace(plain.f90, shape="(MPI_STATUS_SIZE, *)" if is_array else "(MPI_STATUS_SIZE)")
    return replace(plain, value=f"to_status(f_{plain.name})", f90=f90, f08=replace(plain.f90, type="type(MPI_Status)"))


def _characters(plain: Argument, shape: str, value: str, intent: str = "in") -> Argument:
    dummy = Dummy("character(len=*)", f"intent({intent})", shape)
    c_parameter = f"{'const ' * (intent == 'in')}char* f_{plain.name}"
    filled = value.format(f"f_{plain.name}, length_of_{plain.name}")
    return replace(plain, c_parameter=c_parameter, value=filled, f90=dummy, f08=dummy, has_length=True)


def _text(plain: Argument, _: Parameter) -> Argument:
    before = f"OutputText c_{plain.name}(f_{plain.name}, length_of_{plain.name});"
    return replace(_characters(plain, "", f"c_{plain.name}.room()", "inout"), before=before)


def _text_room(plain: Argument, _: Parameter) -> Argument:
    """Fortran's lengths leave out the terminator."""
    name = plain.name
    before = f"int c_{name} = with_terminator(*f_{name});"
    return replace(plain, value=f"&c_{name}", before=before, after=f"*f_{name} = without_terminator(c_{name});")


def _absent(plain: Argument, _: Parameter) -> Argument:
    return replace(plain, c_parameter="", value="{}")


def _procedure(plain: Argument, interface: str) -> Argument:
    is_conversion = "conversion" in interface
    value = f"unless_null_conversion(f_{plain.name})" if is_conversion else plain.value
    return replace(plain, value=value, f90=Dummy("external"), f08=Dummy(f"procedure({interface})"))


# The lists that a spawn takes may be anything at all on the other ranks.
_AT_ROOT = "is_root(*f_comm, *f_root)"

_FORMS: dict[str, Callable[[Argument, Parameter], Argument]] = {
    "absent": _absent,
    "address": _address,
    "argv": lambda plain, _: _characters(plain, "(*)", f"Arguments({{}}, 1, {_AT_ROOT}).first()"),
    "argvs": lambda plain, _: _characters(plain, "(count, *)", f"Arguments({{}}, *f_count, {_AT_ROOT}).all()"),
    "buffer": _buffer,
    "detached": _detached,
    "errcodes": lambda plain, _: replace(plain, value=f"to_errcodes(f_{plain.name})"),
    "f08_status": lambda plain, _: _typed(plain, "type(MPI_Status)"),
    "f_status": lambda plain, _: _typed(plain, "integer", "(MPI_STATUS_SIZE)"),
    "index": _index,
    "indices": _indices,
    "logical": _logical,
    "ranges": _ranges,
    "state": _state,
    "status": _status,
    "statuses": lambda plain, each: _status(_typed(plain, "integer", "(*)"), each),
    "string": lambda plain, _: _characters(plain, "", "trimmed({}).c_str()"),
    "strings": lambda plain, _: _characters(plain, "(*)", f"Texts({{}}, {_AT_ROOT} ? *f_count : 0).all()"),
    "text": _text,
    "weights": lambda plain, _: replace(_typed(plain, "integer", "(*)"), value=f"to_weights(f_{plain.name})"),
}


def argument_of(api: Api, function: Function, parameter: Parameter) -> Argument:
    plain = _plain(api, function, parameter)
    form = parameter.kind.fields.get("fortran", "")
    c_type = parameter.kind.type_for(function.large).rstrip("*")
    if form == "procedure":
        interface = f"MPI_{parameter.arguments[0]}_function"
        return _procedure(plain, interface + "_c" * (function.large and "conversion" in interface))
    if re.search("_function(_c)?$", c_type):
        return _procedure(plain, c_type)
    handle = next((each.c_type for each in api.handles if re.search(rf"\b{each.c_type}\b", c_type)), "")
    if handle == "MPI_File" or (handle and api.abi.handles_are_addresses):
        return _handle(plain, function, parameter, handle)
    if form == "string" and function.name.endswith(("_set_name", "_error_string")):
        return _characters(plain, "", "without_padding({}).c_str()")
    rooms = [each.arguments[0] for each in function.parameters if each.kind.fields.get("fortran") == "text"]
    if parameter.direction is Direction.INOUT and any(parameter.name in names_in(room) for room in rooms):
        return _text_room(plain, parameter)
    if form and form not in _FORMS:
        raise TableError(f"{function.name}: there is no Fortran form {form}")
    return _FORMS[form](plain, parameter) if form else plain
