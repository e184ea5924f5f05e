"""The table's constants as Fortran declares them. All of it is valid in both fixed and free form."""

from __future__ import annotations

from .fortran_forms import NUMBER_TYPES
from .model import Api, is_private

_KINDS = {"MPI_INTEGER_KIND": 4, "MPI_ADDRESS_KIND": 8, "MPI_COUNT_KIND": 8, "MPI_OFFSET_KIND": 8}


def _values(api: Api) -> dict[str, tuple[str, int]]:
    """The C type and the value of each."""
    types = {"int", "MPI_Offset", *(handle.c_type for handle in api.handles)}
    values: dict[str, tuple[str, int]] = {}
    for each in api.constants:
        text = each.value
        if each.c_type not in types or is_private(each.name) or each.name.startswith("MPI_T_"):
            continue
        number = values[text][1] if text in values else (int(text, 0) + 2**31) % 2**32 - 2**31
        # A string's limit counts its terminator in C, and MPICH numbers Fortran's attribute keys one higher than C's.
        is_key = each.c_type == "int" and number >> 24 in (0x64, 0x66)
        values[each.name] = (each.c_type, number - each.name.startswith("MPI_MAX_") + is_key)
    return values


def _parameter(type_name: str, name: str, value: int) -> list[str]:
    return [f"      {type_name} {name}", f"      parameter ({name}={value})"]


def kind_constants(api: Api) -> str:
    """Those that the types of mpi_f08 need."""
    values = _values(api)
    numbers = {**_KINDS, "MPI_STATUS_SIZE": values["MPI_F_STATUS_SIZE"][1]}
    numbers |= {f"MPI_{field}": values[f"MPI_F_{field}"][1] + 1 for field in ("SOURCE", "TAG", "ERROR")}
    return "\n".join(line for name, value in numbers.items() for line in _parameter("integer", name, value))


def handle_constants(api: Api) -> dict[str, int]:
    return {name: value for name, (c_type, value) in _values(api).items() if c_type not in NUMBER_TYPES}


def other_constants(api: Api, typed_handles: bool) -> str:
    lines = []
    for name, (c_type, value) in _values(api).items():
        if typed_handles and c_type not in NUMBER_TYPES:
            lines.append(f"      type({c_type}), parameter :: {name} = {c_type}({value})")
        else:
            lines += _parameter(NUMBER_TYPES.get(c_type, "integer"), name, value)
    return "\n".join(lines)


def _callbacks(api: Api) -> dict[str, str]:
    return {each.name: each.c_type.rstrip("*") for each in api.constants if "_FN" in each.name}


def callback_names(api: Api) -> dict[str, str]:
    """For each predefined callback, its function in ../fortran/procedures.hpp."""
    endings = {
        "MPI_DUP_FN": "copy_integer",
        "DUP_FN": "copy_address",
        "COPY_FN": "copy_nothing",
        "DELETE_FN": "delete_nothing",
        "NULL": "convert_nothing",
        "NULL_C": "convert_nothing",
    }
    return {name: next(entry for end, entry in endings.items() if name.endswith(end)) for name in _callbacks(api)}


def external_callbacks(api: Api) -> str:
    return "\n".join(f"      external {name}" for name in _callbacks(api) if not name.endswith("_C"))


def f08_callbacks(api: Api) -> str:
    deprecated = ("MPI_Copy_function", "MPI_Delete_function")
    return "\n".join(
        f"  procedure({each}) :: {name}" for name, each in _callbacks(api).items() if each not in deprecated
    )
