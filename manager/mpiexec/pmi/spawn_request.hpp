#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "manager/mpiexec/launch/sections.hpp"

namespace tessera::manager {

// PMI-1's spawn: for each section, a block of KEY=VALUE lines from "mcmd=spawn" to "endcmd". Our library adds
// "encoding=percent", so that a value may hold any byte.
class SpawnRequest {
 public:
  static constexpr std::string_view kFirstLine = "mcmd=spawn";

  // Returns whether the request is complete.
  bool add_line(std::string_view line);

  // The children get the environment that their parent's command gave it. Both throw ConfigError.
  std::vector<Section> sections(const Command& parent) const;
  // What the children can get before their first fence.
  std::vector<Entry> entries() const;

 private:
  using Block = std::map<std::string, std::string>;

  std::vector<Block> blocks_;
  Block open_block_;
  std::size_t size_ = 0;
};

}  // namespace tessera::manager
