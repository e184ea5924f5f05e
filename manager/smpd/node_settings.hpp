#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/settings.hpp"
#include "manager/io/event_loop.hpp"

namespace tessera::manager {

// Throws ConfigError for whatever in the settings would keep a manager from serving as its admin meant.
void check_node_settings(Settings& settings);

// The settings of a running manager. They follow its files, but never into a mistake: while a file holds one, or has
// been removed or emptied, the last good settings stay in force.
class NodeSettings {
 public:
  // Throws ConfigError, since at first there is nothing to fall back on.
  NodeSettings(EventLoop& loop, const Settings& first, bool personal);

  // Catches up with the files. That also happens by itself, so that an edit counts even if no job comes before the
  // next.
  void refresh();

  // Empty while the files are good.
  const std::string& mistake() const { return mistake_; }
  const std::vector<std::string>& files() const { return files_; }
  const std::vector<NodeEntry>& nodes() const { return nodes_; }
  // All that is not a default, except the nodes.
  const std::vector<Assignment>& assignments() const { return assignments_; }
  // For kStandInVariable. Empty while the files are good, or if users may not read them.
  std::string stand_in() const { return mistake_.empty() ? "" : stand_in_; }

 private:
  // Of each file; nothing for one that cannot be read.
  using Contents = std::vector<std::optional<std::string>>;

  Contents read_files() const;
  void adopt(const Contents& contents);
  void watch();

  std::vector<std::string> files_;
  bool personal_;
  Contents last_seen_;
  Contents last_good_;
  std::string mistake_;
  std::vector<NodeEntry> nodes_;
  std::vector<Assignment> assignments_;
  std::string stand_in_;
  Timer timer_;
};

}  // namespace tessera::manager
