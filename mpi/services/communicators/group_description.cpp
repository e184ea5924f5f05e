#include "mpi/services/communicators/group_description.hpp"

#include <algorithm>

#include "mpi/base/error.hpp"
#include "mpi/engine/job/foreign_peers.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "support/text.hpp"

namespace tessera::mpi {

// A line for each member: its name, its context and perhaps its card.
std::string GroupDescription::encode() const {
  std::string text;
  for (std::size_t rank = 0; rank < members.size(); ++rank) {
    text += fmt::format("{} {} {}\n", static_cast<std::uint64_t>(members[rank]),
                        static_cast<std::uint32_t>(contexts[rank]), addresses.empty() ? "" : addresses[rank]);
  }
  return text;
}

GroupDescription GroupDescription::decode(std::string_view text) {
  GroupDescription description;
  for (const std::string& line : split(text, '\n')) {
    const std::vector<std::string> fields = split(line, ' ');
    description.members.push_back(ProcessName{std::stoull(fields.at(0))});
    description.contexts.push_back(static_cast<ContextId>(std::stoull(fields.at(1))));
    if (fields.size() > 2) description.addresses.push_back(fields[2]);
  }
  return description;
}

bool GroupDescription::is_within_own_job() const {
  return std::all_of(members.begin(), members.end(), [](ProcessName name) { return job_id_of(name) == job().id; });
}

void GroupDescription::learn_addresses() const {
  for (std::size_t rank = 0; rank < addresses.size(); ++rank) {
    learn_address(members[rank], addresses[rank]);
  }
}

}  // namespace tessera::mpi
