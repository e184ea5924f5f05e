#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "mpi/engine/progress/task.hpp"
#include "mpi/services/communicators/oob_channel.hpp"

namespace tessera::mpi {

// The processes that make a communicator together. They cannot use the collectives to tell each other their contexts,
// for they may be only part of a communicator, both sides of one, or in none at all.
class BootstrapGroup {
 public:
  // All members, of both groups if there are two. They must make theirs in the same order.
  explicit BootstrapGroup(Communicator& comm);
  // A subgroup of an intracommunicator.
  BootstrapGroup(const Communicator& comm, const Group& group, int tag);
  BootstrapGroup(const Group& group, std::string_view tag);

  // Gives every member everyone's value. This object and `all` must outlive the task.
  template <class T>
  Task allgather(const T& mine, std::vector<T>& all) const {
    all.assign(channels_.size(), mine);
    return allgather_bytes(reinterpret_cast<std::byte*>(all.data()), sizeof(T));
  }

  // The values of this process's group, or of the remote group, by rank.
  template <class T>
  std::span<const T> local_part(const std::vector<T>& all) const {
    return std::span(all).subspan(local_.start, local_.size);
  }
  template <class T>
  std::span<const T> remote_part(const std::vector<T>& all) const {
    return std::span(all).subspan(remote_.start, remote_.size);
  }

  // True in one group of an intercommunicator, and false in the other.
  bool is_local_group_first() const { return local_.start == 0; }

 private:
  struct Part {
    std::size_t start = 0;
    std::size_t size = 0;
  };

  Part add_peers_of(Communicator& comm);
  Task allgather_bytes(std::byte* all, std::size_t each) const;

  std::vector<OobChannel> channels_;
  Part local_;
  Part remote_;
  int rank_;
};

}  // namespace tessera::mpi
