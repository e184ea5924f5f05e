#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "support/os/environment.hpp"

namespace tessera::manager {

// Some faults strike before a rank can tell mpiexec anything, and show only in what it prints to stderr.
class StartupDiagnosis {
 public:
  // Open MPI's library does not speak PMI-1, and would run each rank as a job of its own. This variable makes its
  // MPI_Init fail instead, with a message that `note` recognises.
  static Variable open_mpi_trap();

  // Whether the bytes only repeat what another rank has said.
  bool note(const std::string& node, std::string_view bytes);
  // Lines to add to the report of a failure.
  std::string advice() const;

 private:
  std::map<std::string, std::set<std::string>> nodes_by_missing_library_;
  std::set<std::string> missing_symbols_;
  std::string audit_message_;  // the latest
  bool saw_open_mpi_ = false;
};

}  // namespace tessera::manager
