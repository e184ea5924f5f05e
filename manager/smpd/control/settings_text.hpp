#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/settings.hpp"

namespace tessera::manager {

// An mpich.yaml with another node list. All other lines stay as they are, and so does every comment, those within the
// list too. Throws ConfigError, naming `path`, rather than give a text that means anything else.
std::string with_nodes(const std::string& text, const std::vector<NodeEntry>& nodes, const std::string& path);

// The same for one setting, which without a value goes back to its default. A section in braces is spelled out.
std::string with_setting(const std::string& text, const std::string& name, const std::optional<std::string>& value,
                         const std::string& path);

// As "smpd -sethosts" takes it.
std::string spelling_of(const NodeEntry& node);

}  // namespace tessera::manager
