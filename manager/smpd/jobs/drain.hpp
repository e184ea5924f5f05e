#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace tessera::manager {

// Whether an admin has taken this node out of use. A file holds the reason, so that it outlasts a restart.
class DrainMark {
 public:
  // With an empty path nothing can be stored.
  explicit DrainMark(const std::filesystem::path& folder);

  // Nothing unless the node is drained.
  const std::optional<std::string>& reason() const { return reason_; }
  // Takes effect in any case, and throws PeerError if that could not be stored.
  void set(std::optional<std::string> reason);

 private:
  std::filesystem::path file_;
  std::optional<std::string> reason_;
};

}  // namespace tessera::manager
