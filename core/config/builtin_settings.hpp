#pragma once

#include <tessera/plugin.h>

#include <span>

namespace tessera {

// The settings that belong to no plugin, under their full names.
std::span<const tessera_setting> builtin_settings();

}  // namespace tessera
