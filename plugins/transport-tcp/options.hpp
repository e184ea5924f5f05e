#pragma once

#include <tessera/plugin.h>

#include <chrono>
#include <string>
#include <tessera/plugin.hpp>

#include "plugins/transport-tcp/os/system.hpp"

namespace tessera::tcp {

inline constexpr tessera_setting kTcpSettings[] = {
    {"interfaces", TESSERA_SETTING_LIST, "", "",
     "the networks to use, by name or subnet, such as eth1, ib* or 10.0.0.0/8; ^docker0 means all but that"},
    {"rails", TESSERA_SETTING_LIST, "", "", "networks to use at once between nodes, by name or subnet"},
    {"ports", TESSERA_SETTING_PORT_RANGE, "", "any", "the ports on which ranks listen, one for each rank on a node"},
    {"encryption", TESSERA_SETTING_CHOICE, "auto,on,off", "auto",
     "auto encrypts between nodes; on, within a node too; off, nowhere"},
    {"require_encryption", TESSERA_SETTING_GUARD, "", "false",
     "refuse jobs whose tcp.encryption is off; no job can switch this off"},
    {"connect_timeout", TESSERA_SETTING_INTEGER, "seconds", "25",
     "how long another node may take to accept a first connection; 0 is for ever"},
    {"link_timeout", TESSERA_SETTING_INTEGER, "seconds", "25",
     "how long another node may be out of reach before its ranks count as lost; 0 is for ever"},
    {"eager", TESSERA_SETTING_BYTES, "bytes", "512KiB", "larger messages wait for their receive"},
    // With its headers, such a piece still fits three packets, of the 64 KiB that the system handles as one.
    {"fragment", TESSERA_SETTING_BYTES, "bytes", "190KiB", "the pieces in which scattered data is sent; up to 192KiB"},
    {"congestion", TESSERA_SETTING_TEXT, "", "auto",
     "Linux's congestion control: a name, system, or auto for the system's unless that is BBR"},
};

enum class Encryption { between_nodes, on, off };

const char* setting_text(Encryption encryption);

// The settings that links need.
struct Options {
  // Throws if one is wrong or forbidden.
  explicit Options(plugin::Host host);

  // When the system is to give up on a connection between nodes, so that a new one is made.
  Silence silence() const;

  Encryption encryption;
  std::chrono::seconds connect_timeout;  // 0 for none
  std::chrono::seconds link_timeout;     // 0 for none
  std::size_t eager_bytes;
  std::string congestion;
};

}  // namespace tessera::tcp
