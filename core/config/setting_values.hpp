#pragma once

#include <string_view>

#include "core/config/settings.hpp"

namespace tessera {

// Checks a value against the setting's type and stores it in normal form. Throws ConfigError, naming the origin.
void set_value(Setting& setting, std::string_view value);

// "HOST", "HOST:SLOTS", an IPv6 address, or "[ADDRESS]:SLOTS". Throws ConfigError, naming `origin`.
NodeEntry parse_node(std::string_view text, std::string_view origin);

// The items of a list of hosts, with its ranges expanded. Throws ConfigError, naming `origin`.
std::vector<std::string> expand_hosts(std::string_view text, std::string_view origin);

// A list of nodes, such as "pc[01-20]:4,alpha". Throws ConfigError, naming `origin`.
std::vector<NodeEntry> parse_nodes(std::string_view text, std::string_view origin);

// Puts the home folder in place of a leading "~/", as a shell would.
std::string with_home_folder(std::string_view text);

}  // namespace tessera
