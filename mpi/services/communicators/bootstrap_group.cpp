#include "mpi/services/communicators/bootstrap_group.hpp"

#include <fmt/format.h>

#include "mpi/base/stable_hash.hpp"
#include "mpi/engine/engine.hpp"
#include "mpi/engine/protocol/receive.hpp"
#include "mpi/engine/protocol/send.hpp"
#include "mpi/services/collectives/algorithms/algorithms.hpp"

namespace tessera::mpi {
namespace {

// The channels have their own tags.
class ChannelMessenger final : public coll::Messenger {
 public:
  explicit ChannelMessenger(std::span<const OobChannel> channels) : channels_(channels) {}

  Ref<Request> send(int to, int /*tag*/, const Buffer& data, SendMode mode) override {
    return start_send(peer_named(channels_[to].process), channels_[to].to, data, mode);
  }

  Ref<Request> receive(int from, int /*tag*/, const Buffer& data) override {
    return new Receive(channels_[from].from, data);
  }

 private:
  std::span<const OobChannel> channels_;
};

// An attempt that a loss has cut short leaves messages behind. The survivors may try again under the same tag, and
// must not take those.
std::uint64_t hash_of(const std::vector<ProcessName>& members) {
  return stable_hash({reinterpret_cast<const char*>(members.data()), members.size() * sizeof(ProcessName)});
}

}  // namespace

BootstrapGroup::BootstrapGroup(Communicator& comm) : rank_(comm.rank()) {
  if (!comm.is_inter()) {
    local_ = remote_ = add_peers_of(comm);
  } else if (comm.group().member(0) < comm.remote_group().member(0)) {
    local_ = add_peers_of(comm.local());
    remote_ = add_peers_of(comm);
  } else {
    remote_ = add_peers_of(comm);
    local_ = add_peers_of(comm.local());
  }
}

BootstrapGroup::BootstrapGroup(const Communicator& comm, const Group& group, int tag) : rank_(group.rank()) {
  const std::vector<ProcessName> members = group.members();
  const int groups_tag = tag ^ static_cast<int>(hash_of(members) >> 33);
  for (const ProcessName member : members) {
    channels_.push_back(OobChannel::within(comm, comm.group().find(member), groups_tag, Traffic::tagged_setup));
  }
  local_ = remote_ = {0, channels_.size()};
}

BootstrapGroup::BootstrapGroup(const Group& group, std::string_view tag) : rank_(group.rank()) {
  const std::vector<ProcessName> members = group.members();
  const std::string purpose = fmt::format("{} {}", hash_of(members), tag);
  for (const ProcessName member : members) channels_.push_back(OobChannel::bootstrap(member, purpose));
  local_ = remote_ = {0, channels_.size()};
}

BootstrapGroup::Part BootstrapGroup::add_peers_of(Communicator& comm) {
  const Part part{channels_.size(), static_cast<std::size_t>(comm.remote_size())};
  const int tag = comm.next_setup_tag();
  channels_.reserve(part.start + part.size);
  for (int rank = 0; rank < comm.remote_size(); ++rank)
    channels_.push_back(OobChannel::within(comm, rank, tag, Traffic::setup));
  return part;
}

Task BootstrapGroup::allgather_bytes(std::byte* all, std::size_t each) const {
  ChannelMessenger messenger(channels_);
  const coll::Team team(nullptr, messenger, static_cast<int>(local_.start) + rank_, static_cast<int>(channels_.size()),
                        0);
  const Blocks blocks = Blocks::packed(all, each);
  co_await coll::bruck_allgather(team, Data(), blocks);
}

}  // namespace tessera::mpi
