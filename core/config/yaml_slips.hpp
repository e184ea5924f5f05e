#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tessera {

struct YamlSlip {
  int line = 0;        // from 1
  std::string advice;  // it quotes no value, since one may be a password
};

// The first of the slips that people make in YAML. A parser notices them lines later, in its own terms, or not at all.
std::optional<YamlSlip> first_yaml_slip(std::string_view text);

}  // namespace tessera
