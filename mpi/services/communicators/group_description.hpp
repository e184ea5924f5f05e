#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mpi/base/process_name.hpp"
#include "mpi/engine/match/envelope.hpp"

namespace tessera::mpi {

// What one group of a new intercommunicator must know of the other, by rank.
struct GroupDescription {
  static GroupDescription decode(std::string_view text);
  std::string encode() const;

  bool is_within_own_job() const;
  void learn_addresses() const;

  std::vector<ProcessName> members;
  std::vector<ContextId> contexts;
  std::vector<std::string> addresses;  // may be empty
};

}  // namespace tessera::mpi
