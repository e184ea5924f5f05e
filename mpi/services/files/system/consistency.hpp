// What an access needs around it, so that disjoint writes all arrive and reads see what the standard promises.
//
// A client with a cache of its own writes back whole pages, stale neighbours included, and reads stale pages. Direct
// I/O avoids both. Where that is not to be had, or there may be another cache behind it, an access is *guarded*: it
// takes a lock, invalidates the cache, and flushes what it wrote before it unlocks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "mpi/objects/communicator.hpp"
#include "mpi/objects/datatype.hpp"
#include "mpi/services/files/system/lock_folder.hpp"
#include "mpi/services/files/system/system_file.hpp"

namespace tessera::mpi::files {

enum class Direction { read, write };

class Consistency {
 public:
  struct Use {
    bool writes;
    bool is_unique_open;
    bool is_one_node;
  };

  // Collective, as are the next three. The lock folder is made only if byte-range locks fail to exclude.
  Consistency(const Communicator& comm, const SystemFile& system, Use use, std::string lock_folder);
  // Must precede any atomic access.
  void choose_locks();
  // Lets this rank see all that has been flushed.
  void refresh() const;
  void change_size(const std::function<void()>& change) const;

  // Whether all ranks have the file on a disk of their one node.
  bool is_local() const { return is_local_; }

  // Runs a step that reads or writes within these bounds. It may be run a second time.
  template <class Step>
  void access(Run bounds, Direction direction, bool is_atomic, const Step& step) const {
    try {
      access_once(bounds, direction, is_atomic, step);
    } catch (const SystemFile::DirectIoRefused&) {
      fall_back_on_cache();
      access_once(bounds, direction, is_atomic, step);
    }
  }

  // Some clients heed only their own writes when they judge the file's size, as FUSE does with a write-back cache.
  bool may_miss_growth() const { return has_several_caches_ && !is_direct_enough_; }
  // If this client believes that the file ends before a byte, writes that byte again with the value that it has.
  void reach(std::int64_t offset, std::byte value) const;

 private:
  enum class Locks { untested, ranges, folder };

  struct Lock {
    Lock(const Consistency& owner, Run bounds, Direction direction, bool is_needed);

    Run range;
    std::optional<RangeLock> on_range;
    std::optional<LockFolder> on_file;
  };

  template <class Step>
  void access_once(Run bounds, Direction direction, bool is_atomic, const Step& step) const {
    const bool is_guarded = needs_guard();
    const Lock lock(*this, bounds, direction, is_guarded || is_atomic);
    if (is_guarded) system_.invalidate(lock.range.displacement, lock.range.size);
    step();
    if (is_guarded && direction == Direction::write) system_.flush();
  }

  void fall_back_on_cache() const;
  bool needs_guard() const { return may_be_stale_ && !(system_.is_direct() && is_direct_enough_); }
  void choose_access();
  void spread_size() const;
  bool do_range_locks_exclude() const;

  const Communicator& comm_;
  const SystemFile& system_;
  std::string lock_folder_;
  bool writes_;
  bool is_local_ = false;
  bool has_client_caches_ = false;  // in any rank
  bool has_several_caches_ = false;
  bool may_be_stale_ = false;  // this rank's cache, through writes that it must not wait for a sync to see
  bool is_direct_enough_ = false;
  Locks locks_ = Locks::untested;
};

}  // namespace tessera::mpi::files
