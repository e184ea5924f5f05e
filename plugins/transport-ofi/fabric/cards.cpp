#include "plugins/transport-ofi/fabric/cards.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <fstream>
#include <set>

namespace tessera::ofi {

// RoCE, Omni-Path and EFA count as "infiniband" too. Slingshot is "cxi".
std::string card_names() {
  std::set<std::string> names;
  for (const char* folder : {"/sys/class/infiniband", "/sys/class/cxi"}) {
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator(folder, missing))
      names.insert(entry.path().filename());
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

bool has_soft_roce() {
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator("/sys/class/infiniband", missing)) {
    std::string description;
    std::ifstream(entry.path() / "node_desc") >> description;
    if (description == "rxe") return true;
  }
  return false;
}

}  // namespace tessera::ofi
