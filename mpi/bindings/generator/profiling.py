"""Makes the lines by which a function tells the profiler of its arguments (see diagnostics/profiled_call.hpp).

It finds them by the standard's names, so a row needs nothing of its own for this.
"""

from __future__ import annotations

import re

from .model import Function, Parameter

# Each collective's Flow, and whether its send count is that of one block of many.
_COLLECTIVES = {
    "barrier": ("alike", False),
    "bcast": ("alike", False),
    "gather": ("alike", False),
    "gatherv": ("to_root", False),
    "scatter": ("alike", True),
    "scatterv": ("from_root", True),
    "allgather": ("alike", False),
    "allgatherv": ("alike", False),
    "alltoall": ("alike", True),
    "alltoallv": ("all_pairs", True),
    "alltoallw": ("all_pairs", True),
    "reduce": ("alike", False),
    "allreduce": ("alike", False),
    "reduce_scatter": ("alike", True),
    "reduce_scatter_block": ("alike", True),
    "scan": ("alike", False),
    "exscan": ("alike", False),
    "neighbor_allgather": ("neighbors", False),
    "neighbor_allgatherv": ("neighbors", False),
    "neighbor_alltoall": ("neighbors", True),
    "neighbor_alltoallv": ("neighbors", True),
    "neighbor_alltoallw": ("neighbors", True),
}

# The names that a buffer's count and datatype may have, the likeliest first.
_OPERANDS = {
    "sendbuf": (("sendcount", "sendcounts", "count", "recvcount", "recvcounts"), ("sendtype", "sendtypes", "datatype")),
    "recvbuf": (("recvcount", "recvcounts"), ("recvtype", "recvtypes")),
    "buf": (("count",), ("datatype",)),
    "buffer": (("count",), ("datatype",)),
    "origin_addr": (("origin_count",), ("origin_datatype",)),
}


def _first(names: tuple[str, ...], inputs: dict[str, Parameter]) -> str:
    return next((name for name in names if name in inputs), "")


def _operands(inputs: dict[str, Parameter]) -> dict[str, str]:
    found = {}
    for buffer, (counts, types) in _OPERANDS.items():
        count, datatype = _first(counts, inputs), _first(types, inputs)
        if buffer in inputs and count and datatype:
            role = "sent" if inputs[buffer].kind.c_type.startswith("const") else "received"
            found[role] = f"Operand(c_{buffer}, is_in_place(c_{buffer}), {count}, datatypes_of({datatype}))"
    return found


def _members(function: Function) -> dict[str, str]:
    """Those of ProfiledCall, in their order; none for a function that moves no data."""
    inputs = {each.name: each for each in function.parameters if not each.is_output}
    operands = _operands(inputs)
    family = re.sub(r"^mpix?_i?|(_init|_enqueue)?(_c)?$", "", function.name.lower())
    flow, is_dealt = _COLLECTIVES.get(family, ("message" if {"comm", "message"} & inputs.keys() else "local", False))
    if (family not in _COLLECTIVES and not operands) or "partitions" in inputs:
        return {}
    if family == "sendrecv_replace":
        operands["sent"] = operands["received"]
    members = {
        "flow": f"Flow::{flow}",
        "is_dealt": "true" if is_dealt else "",
        "is_persistent": "true" if "_init" in function.name else "",
        "comm": "&comm" if "comm" in inputs else "",
        "peer": _first(("dest", "source", "root", "target_rank"), inputs),
        "tag": _first(("tag", "sendtag"), inputs),
        "op": "operation_of(op)" if "op" in inputs else "",
        "sent": operands.get("sent", ""),
        "received": operands.get("received", ""),
    }
    return {name: value for name, value in members.items() if value}


def before_work(function: Function) -> list[str]:
    members = ", ".join(f".{name} = {value}" for name, value in _members(function).items())
    return [f"if (is_profiled) [[unlikely]] profile_call({{{members}}});"] if members else []


def after_work(function: Function) -> list[str]:
    gives_request = any(each.name == "request" and each.is_output for each in function.parameters)
    is_guarded = gives_request and "sent" in _members(function)
    return ["if (is_checked) [[unlikely]] check_request(*c_request);"] if is_guarded else []
