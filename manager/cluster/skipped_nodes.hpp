#pragma once

#include <string>
#include <vector>

namespace tessera::manager {

struct NodeFault {
  std::string host;
  std::string error;  // whole sentences that name the node
  std::string fault;  // the same, in words that follow its name
};

// The fault without its advice or its full stop.
std::string gist_of(const std::string& fault);

// On one line, by reason: "pc[02-04] (is drained), pc07 (has another password)".
std::string list_by_fault(const std::vector<NodeFault>& nodes);

// One warning for all of them, if there are any.
void warn_of_skipped(const std::vector<NodeFault>& nodes);

}  // namespace tessera::manager
