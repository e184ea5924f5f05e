"""Makes the tables of handles, and the header that tells the bindings of their ABI."""

from __future__ import annotations

from .c_function import indented
from .c_sources import NOTICE, source
from .model import Api, Area, Constant, Handle, full_name


def _constants_of(api: Api, handle: Handle) -> list[Constant]:
    return [each for each in api.constants if each.c_type == handle.c_type and not each.value.startswith("MPI_")]


def _bits(api: Api, handle: Handle, constant: Constant) -> str:
    """See ../handles/encoding.hpp."""
    return hex(handle.tag << 8 | int(constant.value)) if api.abi.handles_are_addresses else constant.value


def _table(api: Api, handle: Handle) -> list[str]:
    constants = _constants_of(api, handle)
    null = next(each for each in constants if each.name == full_name(handle.fields["null"]))
    entries = [
        f'{{{_bits(api, handle, each)}, "{each.name}", [] {{ return pointer_to({each.meaning}); }}}},'
        for each in constants
        if each.meaning
    ]
    lines = [f"static constexpr PredefinedHandle k_{handle.name}_predefined[] = {{", *indented(entries), "};"]
    description = [
        str(handle.tag),
        f'"{handle.fields["noun"]}"',
        f"ErrorClass::{handle.fields['error']}",
        _bits(api, handle, null),
        f'"{null.name}"',
        f"k_{handle.name}_predefined" if entries else "{}",
        "true" if "handed_out" in handle.fields else "false",
    ]
    return [*(lines if entries else []), f"constinit HandleTable {handle.name}_handles({{{', '.join(description)}}});"]


def _exported_objects(api: Api, handle: Handle) -> list[str]:
    names = {symbol: name for name, symbol in api.abi.symbols.items()} | api.abi.synonyms
    return [
        f'extern "C" {{ alignas(64) TESSERA_MPI_API std::uint32_t {symbol}[{api.abi.object_bytes[each.c_type] // 4}]'
        f" = {{{_bits(api, handle, each)}}}; }}"
        for each in _constants_of(api, handle)
        for symbol, name in names.items()
        if name == each.name
    ]


def handles_source(api: Api, area: Area) -> str:
    lines = [line for handle in api.handles for line in (*_table(api, handle), *_exported_objects(api, handle), "")]
    return source(['"mpi/bindings/handles/table.hpp"', *area.includes], lines)


def _objects_by_number(api: Api, handle: Handle) -> str:
    symbols = {int(each.value): api.abi.symbols[each.name] for each in _constants_of(api, handle)}
    listed = ", ".join(symbols.get(number, "nullptr") for number in range(max(symbols) + 1))
    return f"template <> struct Predefined<{handle.c_type}> {{ static constexpr void* kObjects[] = {{{listed}}}; }};"


def traits_header(api: Api) -> str:
    lines = [f"inline constexpr auto {name} = {value};" for name, value in api.abi.traits.items()]
    lines += [
        f"inline constexpr bool kHandlesAreAddresses = {str(api.abi.handles_are_addresses).lower()};",
        "template <class Handle> struct Predefined;",
    ]
    if api.abi.handles_are_addresses:
        lines += [_objects_by_number(api, handle) for handle in api.handles]
    head = [f"// {NOTICE}", "#pragma once", "", "#include <mpi.h>", "", "namespace tessera::mpi::abi {"]
    return "\n".join([*head, *lines, "}  // namespace tessera::mpi::abi", ""])
