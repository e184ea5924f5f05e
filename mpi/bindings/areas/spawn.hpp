// The odd arguments of the calls that spawn.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "mpi/bindings/calls/wrapper.hpp"
#include "mpi/bindings/errors/codes.hpp"
#include "mpi/services/dynamic/spawn.hpp"

namespace tessera::mpi::bindings {

inline Ref<Communicator> spawn_noting_errors(Communicator& comm, int root, int* error_codes,
                                             const std::function<std::vector<SpawnSection>()>& describe) {
  int asked_for = 0;
  const auto note = [&](int code) {
    if (error_codes != MPI_ERRCODES_IGNORE) std::fill_n(error_codes, asked_for, code);
  };
  try {
    Ref<Communicator> children = spawn(comm, root, describe, asked_for);
    note(MPI_SUCCESS);
    return children;
  } catch (const Error& error) {
    note(code_of(error.error_class()));
    throw;
  }
}

inline std::vector<SpawnSection> spawn_sections(const std::vector<std::string>& commands,
                                                const std::vector<std::vector<std::string>>& argvs,
                                                std::span<const int> maxprocs, std::span<const MPI_Info> infos) {
  std::vector<SpawnSection> sections;
  sections.reserve(commands.size());
  for (std::size_t index = 0; index < commands.size(); ++index) {
    sections.emplace_back(commands[index], argvs[index], maxprocs[index],
                          info_handles.object_or_null<Info>(infos[index], "array_of_info"));
  }
  return sections;
}

// However often the program has asked for it, it frees it once.
inline MPI_Comm parent_handle(const Communicator* parent) {
  const bool has_handle = parent != nullptr && parent->handle != 0;
  return has_handle ? handle_from<MPI_Comm>(parent->handle) : comm_handles.publish<MPI_Comm>(parent);
}

}  // namespace tessera::mpi::bindings
