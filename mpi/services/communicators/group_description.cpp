#include "mpi/services/communicators/group_description.hpp"

#include <algorithm>
#include <sstream>

#include "mpi/base/error.hpp"
#include "mpi/engine/job/foreign_peers.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "support/text.hpp"

namespace tessera::mpi {
namespace {

bool may_exist(ProcessName name) { return job_id_of(name) != job().id || rank_of(name) < job().size; }

[[noreturn]] void reject_description() {
  fail(ErrorClass::intern, "the other leader has sent a malformed description of its group");
}

}  // namespace

// A line for each member: its name, its context and perhaps its endpoint address.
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
    std::istringstream fields(line);
    fields.imbue(std::locale::classic());
    std::uint64_t name = 0;
    std::uint32_t context = 0;
    if (!(fields >> name >> context) || !may_exist(ProcessName{name})) reject_description();
    description.members.push_back(ProcessName{name});
    description.contexts.push_back(ContextId{context});
    if (std::string address; fields >> address) description.addresses.push_back(std::move(address));
  }
  if (description.members.empty()) reject_description();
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
