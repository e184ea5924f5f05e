#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/config/settings.hpp"

// What an administrator types, for smpd and "mpictl all" alike.
namespace tessera::manager {

// "a b:4", "pc[01-20]:4,c" or, as mpiexec -hosts takes it, "2 a 1 b 4". Throws ConfigError, naming `origin`.
std::vector<NodeEntry> parse_node_list(const std::vector<std::string>& words, std::string_view origin);

// From the terminal, twice, or from stdin. Empty if none is given.
std::string ask_for_password();
// The same, but only once.
std::string ask_for_secret_line(std::string_view question);

}  // namespace tessera::manager
