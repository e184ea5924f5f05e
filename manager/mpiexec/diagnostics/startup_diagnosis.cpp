#include "manager/mpiexec/diagnostics/startup_diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "protocol/audit_contract.h"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr std::string_view kLoaderFault = ": error while loading shared libraries: ";
constexpr std::string_view kTrap = "tessera-cannot-start-open-mpi-programs";
constexpr std::string_view kUndefinedSymbol = ": undefined symbol: ";
constexpr std::size_t kMostSymbols = 8;

// In lower case. The mangled ones are of the C++ namespace MPI.
constexpr auto kMpiSymbolStarts = std::to_array<std::string_view>(
    {"mpi", "pmpi", "ompi_", "opal_", "i_mpi", "__mpi", "_zn3mpi", "_znk3mpi", "_ztvn3mpi", "_ztin3mpi"});

bool is_one_line(std::string_view bytes) { return bytes.find('\n') == bytes.size() - 1; }

// From the loader's own message, or from one that quotes dlerror, as Python's does. Empty if there is none.
std::string missing_mpi_symbol(std::string_view bytes) {
  const std::size_t start = bytes.find(kUndefinedSymbol);
  if (start == std::string_view::npos) return {};
  const std::string_view rest = bytes.substr(start + kUndefinedSymbol.size());
  const std::string symbol(rest.substr(0, rest.find_first_of(" ,\"')\r\n")));
  const auto starts_symbol = [lower = lower_case(symbol)](std::string_view part) { return lower.starts_with(part); };
  return std::ranges::any_of(kMpiSymbolStarts, starts_symbol) ? symbol : "";
}

}  // namespace

Variable StartupDiagnosis::open_mpi_trap() { return {"OMPI_MCA_hook", std::string(kTrap)}; }

bool StartupDiagnosis::note(const std::string& node, std::string_view bytes) {
  saw_open_mpi_ = saw_open_mpi_ || bytes.find(kTrap) != std::string_view::npos;
  if (bytes.starts_with(TESSERA_AUDIT_MESSAGE_START)) {
    return std::exchange(audit_message_, std::string(bytes)) == bytes;
  }
  if (const std::string symbol = missing_mpi_symbol(bytes); !symbol.empty() && missing_symbols_.size() < kMostSymbols) {
    const bool is_new = missing_symbols_.insert(symbol).second;
    return !is_new && is_one_line(bytes) && bytes.find(": symbol lookup error: ") != std::string_view::npos;
  }
  const std::size_t fault = bytes.find(kLoaderFault);
  if (fault == std::string_view::npos) return false;
  const std::string_view rest = bytes.substr(fault + kLoaderFault.size());
  const bool is_new = nodes_by_missing_library_[std::string(rest.substr(0, rest.find(':')))].insert(node).second;
  return !is_new && is_one_line(bytes);
}

std::string StartupDiagnosis::advice() const {
  std::string text;
  for (const auto& [library, nodes] : nodes_by_missing_library_) {
    text +=
        fmt::format("\n  The library {} cannot be loaded on {}.", library, join({nodes.begin(), nodes.end()}, ", "));
    if (library.starts_with("libmpi") && (library.ends_with(".so.12") || library.ends_with(".so.40"))) {
      text += " Without -keep-mpi, a rank that keeps LD_AUDIT gets Tessera's.";
    }
  }
  if (!missing_symbols_.empty()) {
    text += fmt::format(
        "\n  The program needs {}, which the MPI library that it loaded lacks.\n  Build it again with Tessera's mpicc, "
        "or pass -keep-mpi to run it on the MPI that it was built for.",
        join({missing_symbols_.begin(), missing_symbols_.end()}, ", "));
  }
  if (saw_open_mpi_) {
    text +=
        "\n  The program loads Open MPI's library, whose ranks only Open MPI's mpiexec can connect."
        "\n  Start it with that. To run it on Tessera's library, leave out -keep-mpi, and let no wrapper drop "
        "LD_AUDIT.";
  }
  return text;
}

}  // namespace tessera::manager
