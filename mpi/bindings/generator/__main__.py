"""The command that the build runs."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from .abi import read_abi, restricted
from .c_handles import handles_source, traits_header
from .c_header import c_header
from .c_sources import area_source, c_exports, module_definition
from .fortran_entries import entries_source, exported_names
from .fortran_modules import fortran_files
from .fortran_routines import routines_of
from .model import Api
from .syntax import TableError
from .table import read_table

_BINDINGS = Path(__file__).resolve().parent.parent


def _further_exports(api: Api, folder: Path) -> list[str]:
    """For a DLL that has Fortran in it. A program that left out the Fortran link library must not link."""
    if not (folder / "exports.def").exists():
        return []
    names = exported_names(entries_source(api, routines_of(api)))
    return [
        *(f"{symbol}={entry}{' PRIVATE' * (not symbol.endswith('__'))}" for symbol, entry in names.items()),
        *(folder / "exports.def").read_text(encoding="utf-8").splitlines(),
    ]


def _c_files(api: Api, folder: Path, version: str) -> dict[str, str]:
    frame = (_BINDINGS / "abi" / "mpi.h.in").read_text(encoding="utf-8").replace("@VERSION@", version)
    types = (folder / "types.h.in").read_text(encoding="utf-8")
    files = {
        "mpi.h": c_header(api, frame, types),
        "abi_traits.hpp": traits_header(api),
        "exports.def": module_definition([*c_exports(api), *_further_exports(api, folder)]),
    }
    for area in api.areas:
        is_handles = area.name == "handles"
        files[f"{area.name}.cpp"] = handles_source(api, area) if is_handles else area_source(api, area)
    return files


def _fortran_files(api: Api, folder: Path) -> dict[str, str]:
    routines = routines_of(api)
    entries = entries_source(api, routines)
    files = {
        "entries.cpp": entries,
        **fortran_files(api, routines, folder.with_name(api.abi.base or folder.name) / "modules"),
    }
    if api.on_windows:
        files["imports.def"] = module_definition([each for each in exported_names(entries) if not each.endswith("__")])
    return files


def _write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description="Generates Tessera's MPI bindings.")
    parser.add_argument("abi", choices=[each.stem for each in _BINDINGS.glob("abi/*.abi")])
    parser.add_argument("language", choices=["c", "fortran"])
    parser.add_argument("--sources", type=Path, required=True, help="the folder for sources")
    parser.add_argument("--headers", type=Path, required=True, help="the folder for public headers")
    parser.add_argument("--version", required=True, help="Tessera's own")
    parser.add_argument("--windows", action="store_true")
    options = parser.parse_args()
    try:
        folder = _BINDINGS / "abi" / options.abi
        api = restricted(read_table(_BINDINGS / "api"), read_abi(folder.with_suffix(".abi")), options.windows)
        if options.language == "c":
            files = _c_files(api, folder, options.version)
        else:
            files = _fortran_files(api, folder)
    except TableError as error:
        sys.exit(f"error in the table of the API: {error}")
    for name, text in files.items():
        _write_if_changed((options.headers if name.endswith(".h") else options.sources) / name, text)


if __name__ == "__main__":
    main()
