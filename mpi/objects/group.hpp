#pragma once

#include <cstddef>
#include <vector>

#include "mpi/base/object.hpp"
#include "mpi/base/process_name.hpp"
#include "mpi/objects/session.hpp"

namespace tessera::mpi {

// MPI_UNDEFINED, which is the same in both ABIs.
inline constexpr int kUndefined = -32766;

// An ordered set of processes, which never changes. A run of one job's ranks takes constant space and time.
class Group final : public Object {
 public:
  // MPI_GROUP_EMPTY.
  static Group& empty();
  // The members must differ. Without any, the result is empty().
  static Ref<Group> of(std::vector<ProcessName> members, Session* session);
  static Ref<Group> run(ProcessName first, int size, Session* session);

  int size() const { return size_; }
  // Both give kUndefined for a process that is not a member.
  int rank() const { return rank_; }
  int find(ProcessName process) const;

  ProcessName member(int rank) const {
    if (!listed_.empty()) return listed_[static_cast<std::size_t>(rank)];
    return ProcessName{static_cast<std::uint64_t>(first_) + static_cast<std::uint64_t>(rank)};
  }
  std::vector<ProcessName> members() const;
  bool is_within_own_job() const;

  // Null in the world model.
  Session* session() const { return session_.get(); }

 private:
  Group(ProcessName first, int size, std::vector<ProcessName> listed, Session* session);

  ProcessName first_;
  int size_;
  int rank_ = kUndefined;
  std::vector<ProcessName> listed_;         // empty for a run
  mutable std::vector<int> ranks_by_name_;  // sorted on the first search of a list
  Ref<Session> session_;
};

}  // namespace tessera::mpi
