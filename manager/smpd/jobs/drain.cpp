#include "manager/smpd/jobs/drain.hpp"

#include <fmt/format.h>

#include <fstream>
#include <utility>

#include "manager/net/network.hpp"
#include "manager/smpd/control/replace_file.hpp"
#include "support/paths.hpp"

namespace tessera::manager {

DrainMark::DrainMark(const std::filesystem::path& folder) : file_(folder.empty() ? folder : folder / "drained") {
  if (std::ifstream file(file_); file) std::getline(file, reason_.emplace());
}

void DrainMark::set(std::optional<std::string> reason) {
  reason_ = std::move(reason);
  try {
    if (reason_ && file_.empty()) throw std::runtime_error("it has no folder for its files");
    if (reason_) return replace_file(to_utf8(file_), *reason_ + '\n');
    if (!file_.empty()) std::filesystem::remove(file_);
  } catch (const std::exception& error) {
    throw PeerError(fmt::format("is {}, but only until its smpd is restarted: {}.", reason_ ? "drained" : "back in use",
                                error.what()));
  }
}

}  // namespace tessera::manager
