"""Makes mpi.h."""

from __future__ import annotations

from .model import Abi, Api, Constant, Direction, Function, Parameter, is_private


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


def functions_of(functions: list[Function], abi: Abi) -> list[Function]:
    if abi is Abi.MPICH:
        return [each for each in functions if "standard" not in each.options]
    return [each for each in functions if not ("mpich" in each.options or is_private(each.name))]


def _definition(constant: Constant, abi: Abi) -> str:
    value = constant.values[abi]
    if value.startswith("MPI_"):
        return f"#define {constant.name} {value}"
    if constant.c_type != "int":
        return f"#define {constant.name} (({constant.c_type}){value})"
    return f"#define {constant.name} {f'({value})' if value.startswith('-') else value}"


def _declarations(api: Api, abi: Abi, private: bool) -> str:
    lines = [
        _definition(each, abi) for each in api.constants if abi in each.values and is_private(each.name) == private
    ]
    for prefix in ("", "P"):
        lines.append("")
        lines += [
            f"TESSERA_MPI_CALL {return_type(api, each)} {prefix}{each.name}({parameter_list(each)});"
            for each in functions_of(api.functions, abi)
            if is_private(each.name) == private
        ]
    return "\n".join(lines)


def c_header(api: Api, abi: Abi, frame: str, abi_types: str) -> str:
    parts = {
        "@ABI_TYPES@": abi_types,
        "@PUBLIC@": _declarations(api, abi, private=False),
        "@PRIVATE@": _declarations(api, abi, private=True),
    }
    for marker, text in parts.items():
        frame = frame.replace(marker, text.strip())
    return frame
