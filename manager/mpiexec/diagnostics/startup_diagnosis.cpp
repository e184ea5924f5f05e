#include "manager/mpiexec/diagnostics/startup_diagnosis.hpp"

#include <fmt/format.h>

#include <vector>

#include "support/os/installation.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr std::string_view kLoaderFault = ": error while loading shared libraries: ";
constexpr std::string_view kTrap = "tessera-cannot-start-open-mpi-programs";

}  // namespace

Variable StartupDiagnosis::open_mpi_trap() { return {"OMPI_MCA_hook", std::string(kTrap)}; }

bool StartupDiagnosis::note(const std::string& node, std::string_view bytes) {
  saw_open_mpi_ = saw_open_mpi_ || bytes.find(kTrap) != std::string_view::npos;
  const std::size_t fault = bytes.find(kLoaderFault);
  if (fault == std::string_view::npos) return false;
  const std::string_view rest = bytes.substr(fault + kLoaderFault.size());
  const bool is_new = nodes_by_missing_library_[std::string(rest.substr(0, rest.find(':')))].insert(node).second;
  return !is_new && bytes.find('\n') == bytes.size() - 1;
}

std::string StartupDiagnosis::advice() const {
  std::string text;
  for (const auto& [library, nodes] : nodes_by_missing_library_) {
    text +=
        fmt::format("\n  The library {} cannot be loaded on {}.", library, join({nodes.begin(), nodes.end()}, ", "));
    if (library.starts_with("libmpi") && library.ends_with(".so.12")) {
      text += fmt::format(" Tessera has it: set LD_LIBRARY_PATH={}/lib.", installation_prefix());
    }
  }
  if (saw_open_mpi_) {
    text +=
        "\n  The program loads Open MPI's library, whose ranks only Open MPI's mpiexec can connect."
        "\n  Start it with that, or build it again with Tessera's mpicc.";
  }
  return text;
}

}  // namespace tessera::manager
