"""Makes mpi.h."""

from __future__ import annotations

from .model import Api, Constant, Direction, Function, Parameter, is_private


def return_type(api: Api, function: Function) -> str:
    return api.kinds[function.options.get("returns", "int")].c_type


def declaration(parameter: Parameter, large: bool, name: str) -> str:
    c_type = parameter.kind.type_for(large)
    if parameter.is_output and "out_type" in parameter.kind.fields:
        return f"{parameter.kind.fields['out_type']} {name}"
    if "@" in c_type:
        return c_type.replace("@", name)
    if parameter.is_array:
        return f"{'const ' if parameter.direction is Direction.IN else ''}{c_type} {name}[]"
    return f"{c_type}{'' if parameter.direction is Direction.IN else '*'} {name}"


def parameter_list(function: Function, prefix: str = "") -> str:
    declared = [declaration(each, function.large, prefix + each.name) for each in function.parameters]
    return ", ".join([*declared, "..."] if "variadic" in function.options else declared) or "void"


def _definition(api: Api, constant: Constant) -> str:
    value = constant.value
    if symbol := api.abi.symbols.get(constant.name):
        return f"extern TESSERA_MPI_API uint32_t {symbol}[];\n#define {constant.name} (({constant.c_type}){symbol})"
    narrow = api.abi.values.get(f"MPIR_NARROW_{constant.name.removeprefix('MPI_')}")
    if api.on_windows and narrow:
        choice = [f"#define {constant.name} (({constant.c_type}){each})" for each in (narrow, value)]
        return "#if defined(_MSC_VER) || __SIZEOF_LONG_DOUBLE__ == 8\n{}\n#else\n{}\n#endif".format(*choice)
    if value.startswith("MPI_"):
        return f"#define {constant.name} {value}"
    if constant.c_type != "int":
        return f"#define {constant.name} (({constant.c_type}){value})"
    return f"#define {constant.name} {f'({value})' if value.startswith('-') else value}"


def _declarations(api: Api, private: bool) -> str:
    lines = [_definition(api, each) for each in api.constants if is_private(each.name) == private]
    for prefix in ("", "P"):
        lines.append("")
        lines += [
            f"TESSERA_MPI_CALL {return_type(api, each)} {prefix}{each.name}({parameter_list(each)});"
            for each in api.functions
            if is_private(each.name) == private
        ]
    return "\n".join(lines)


def c_header(api: Api, frame: str, abi_types: str) -> str:
    parts = {
        "@ABI_TYPES@": abi_types,
        "@PUBLIC@": _declarations(api, private=False),
        "@PRIVATE@": _declarations(api, private=True),
    }
    for marker, text in parts.items():
        frame = frame.replace(marker, text.strip())
    return frame
