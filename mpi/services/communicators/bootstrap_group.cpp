#include "mpi/services/communicators/bootstrap_group.hpp"

#include <algorithm>

#include "mpi/engine/engine.hpp"
#include "mpi/engine/protocol/receive.hpp"
#include "mpi/engine/protocol/send.hpp"

namespace tessera::mpi {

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
  for (const ProcessName member : group.members()) {
    channels_.push_back(OobChannel::within(comm, comm.group().find(member), tag, Traffic::tagged_setup));
  }
  local_ = remote_ = {0, channels_.size()};
}

BootstrapGroup::BootstrapGroup(const Group& group, std::string_view tag) : rank_(group.rank()) {
  for (const ProcessName member : group.members()) channels_.push_back(OobChannel::bootstrap(member, tag));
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

// Bruck's algorithm: `all` starts with this process's value, and each round doubles how many follow it.
Task BootstrapGroup::allgather_bytes(std::byte* all, std::size_t each) const {
  const std::size_t size = channels_.size();
  const std::size_t self = local_.start + static_cast<std::size_t>(rank_);
  for (std::size_t known = 1; known < size; known *= 2) {
    const std::size_t bytes = std::min(known, size - known) * each;
    const OobChannel& behind = channels_[(self + size - known) % size];
    const OobChannel& ahead = channels_[(self + known) % size];
    Receive incoming(ahead.from, Buffer::contiguous(all + known * each, bytes));
    Send outgoing(peer_named(behind.process), behind.to, Buffer::contiguous(all, bytes));
    co_await incoming;
    co_await outgoing;
  }
  std::rotate(all, all + (size - self) * each, all + size * each);
}

}  // namespace tessera::mpi
