"""Makes the C++ definition of one MPI function: check and convert, run the body, store the outputs."""

from __future__ import annotations

from . import profiling
from .c_header import parameter_list, return_type
from .model import Api, Direction, Function, Parameter, public_name
from .syntax import TableError, filled, names_in


def indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def block(head: str, lines: list[str]) -> list[str]:
    return [f"{head} {{", *indented(lines), "}"]


def _guarded(condition: str, lines: list[str]) -> list[str]:
    return block(f"if ({condition})", lines) if condition and lines else lines


def _field(function: Function, parameter: Parameter, field: str, value: str, default: str = "") -> str:
    template = parameter.kind.fields.get(field, default)
    if not template:
        raise TableError(f"{function.name}: the kind of {parameter.name}, {parameter.kind.name}, has no `{field}`")
    values = {
        "value": value,
        "name": f'"{parameter.name}"',
        "pointer": f"c_{parameter.name}",
        "type": parameter.kind.type_for(function.large),
        **({"length": parameter.length} if parameter.length else {}),
        **{str(position): argument for position, argument in enumerate(parameter.arguments, start=1)},
    }
    return filled(template, values)


def _conditional(expression: str, condition: str, otherwise: str) -> str:
    if not condition:
        return expression
    if not otherwise:
        return f"({condition}) ? maybe({expression}) : decltype(maybe({expression})){{}}"
    return f"({condition}) ? {expression} : {f'decltype({expression}){{}}' if otherwise == '{}' else otherwise}"


def _input(function: Function, parameter: Parameter) -> str:
    raw = f"c_{parameter.name}"
    if parameter.is_array:
        value = _field(function, parameter, "array", raw, "to_span($value, $length, $name)")
    elif parameter.direction is Direction.IN:
        value = _field(function, parameter, "in", raw, "$value")
    else:
        field = "freed" if parameter.direction is Direction.FREED and "freed" in parameter.kind.fields else "in"
        value = _field(function, parameter, field, f'pointee({raw}, "{parameter.name}")', "$value")
    return _conditional(value, parameter.condition, parameter.otherwise)


def _inputs(function: Function) -> list[str]:
    """Declares each input after those that it mentions. The object that hears of errors is looked at first."""
    inputs = [each for each in function.parameters if not each.is_output]
    inputs.sort(key=lambda each: "handler" not in each.kind.fields)
    waiting = {each.name: _input(function, each) for each in inputs}
    waiting |= {
        each.name: _conditional(each.expression, each.condition, each.otherwise) for each in function.composites
    }
    lines = []
    while waiting:
        ready = [name for name, code in waiting.items() if not names_in(code) & (waiting.keys() - {name})]
        if not ready:
            raise TableError(f"{function.name}: {', '.join(waiting)} depend on one another")
        lines.append(f"[[maybe_unused]] auto&& {ready[0]} = {waiting.pop(ready[0])};")
    return lines


def _output_checks(function: Function, parameter: Parameter) -> list[str]:
    if parameter.direction is not Direction.OUT or parameter.is_array or "unchecked" in parameter.kind.fields:
        return []
    check = _field(function, parameter, "check", "", "require_pointer($pointer, $name)")
    return _guarded(parameter.condition, [f"{check};"])


def _store(function: Function, parameter: Parameter, value: str) -> list[str]:
    raw = f"c_{parameter.name}"
    if parameter.is_array:
        item = _field(function, parameter, "out", "each_item", "$value")
        limit = [f"if (next_item >= static_cast<std::int64_t>({parameter.length})) break;"] if parameter.length else []
        loop = [*limit, f'require_pointer({raw}, "{parameter.name}");', f"{raw}[next_item++] = {item};"]
        lines = block(f"for (std::int64_t next_item = 0; auto&& each_item : {value})", loop)
    elif "store" in parameter.kind.fields:
        lines = [f"{_field(function, parameter, 'store', value)};"]
    else:
        lines = [f"*{raw} = {_field(function, parameter, 'out', value, '$value')};"]
    return _guarded(parameter.condition, _guarded(raw if parameter.direction is Direction.OPTIONAL_OUT else "", lines))


def _outputs(function: Function, outputs: list[Parameter]) -> list[str]:
    """Hands out `result` to the outputs that name no source of their own: all of it to one, or a member each."""
    takers = [each.name for each in outputs if not each.source]
    lines = []
    if takers:
        lines.append(f"auto&& {takers[0] if len(takers) == 1 else '[' + ', '.join(takers) + ']'} = result;")
    for each in outputs:
        lines += _store(function, each, f"({each.source})" if each.source else each.name)
    return lines


def _work(api: Api, function: Function) -> list[str]:
    body = function.body
    if "returns" in function.options:
        kind = api.kinds[function.options["returns"]]
        return [f"return {_field(function, Parameter('the result', kind), 'out', f'({body})', '$value')};"]
    outputs = [each for each in function.parameters if each.is_output and each.kind.name != "found"]
    flag = next((each for each in function.parameters if each.kind.name == "found"), None)
    if flag:
        defaults = [f"*c_{each.name} = {each.otherwise};" for each in outputs if each.otherwise]
        lines = [f"auto&& outcome = {body};", f"*c_{flag.name} = outcome ? 1 : 0;", *defaults]
        lines += block("if (outcome)", ["auto&& result = *outcome;", *_outputs(function, outputs)])
    elif any(not each.source or "result" in names_in(each.source) for each in outputs):
        lines = [f"auto&& result = {body};", *_outputs(function, outputs)]
    else:
        lines = [*([] if body == "nothing" else [f"{body};"]), *_outputs(function, outputs)]
    for each in function.parameters:
        if each.direction is Direction.FREED:
            lines.append(f"{_field(function, each, 'free', f'*c_{each.name}')};")
        elif each.direction is Direction.INOUT and not each.is_array and "free" not in each.kind.fields:
            lines += _store(function, each, each.name)
    if "blocks" in function.options:
        lines.append("move_pending_operations();")
    return [*lines, *profiling.after_work(function), "return MPI_SUCCESS;"]


def _failure(api: Api, function: Function) -> list[str]:
    if "tool" in function.options:
        return ["return tool_error_code();"]
    blamed = function.options.get("errors", "")
    for each in function.parameters:
        if not blamed and "handler" in each.kind.fields and not each.is_output:
            raw = f"c_{each.name}"
            blamed = _field(function, each, "handler", raw if each.direction is Direction.IN else f"peek({raw})")
    if "returns" in function.options:
        return [f"call.fail({blamed});", f"return static_cast<{return_type(api, function)}>(0);"]
    handles = [each for each in function.parameters if each.is_output and not each.is_array]
    cleared = [f"{_field(function, each, 'failed', '')};" for each in handles if "failed" in each.kind.fields]
    return [*cleared, f"return call.fail({blamed});"]


def _guarded_call(api: Api, function: Function, steps: list[str]) -> list[str]:
    anytime = "anytime" in function.options
    tool = "tool" in function.options
    if not anytime:
        steps = ["require_tool_interface();" if tool else "require_running();", *steps]
    call_class = "".join(f", profiler::CallClass::{each}" for each in ("polls", "starts") if each in function.options)
    entry = [f'const Call call("{public_name(function.name)}"{call_class});']
    before, on_failure = ([], entry) if "lockless" in function.options else (entry, [])
    return [*before, "try {", *indented(steps), *block("} catch (...)", [*on_failure, *_failure(api, function)])]


def definition(api: Api, function: Function) -> list[str]:
    checks = [line for each in function.parameters for line in _output_checks(function, each)]
    steps = [*_inputs(function), *checks, *profiling.before_work(function), *_work(api, function)]
    if "unlocked" not in function.options:
        steps = _guarded_call(api, function, steps)
    signature = f"{return_type(api, function)} P{function.name}({parameter_list(function, 'c_')})"
    return block(f'extern "C" TESSERA_MPI_API {signature}', steps)
