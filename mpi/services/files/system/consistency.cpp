#include "mpi/services/files/system/consistency.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "mpi/base/error.hpp"
#include "mpi/services/collectives/values.hpp"
#include "mpi/services/files/agreement.hpp"

namespace tessera::mpi::files {
namespace {

constexpr std::int64_t kLastOffset = std::numeric_limits<std::int64_t>::max();

Run whole_cache_blocks(Run bounds) {
  const std::int64_t mask = SystemFile::kCacheBlock - 1;
  const std::int64_t first = bounds.displacement & ~mask;
  const std::int64_t last = std::min((bounds.end() - 1) | mask, kLastOffset - 1);
  return {first, last - first + 1};
}

}  // namespace

// The ranks may reach one file in different ways, as when one of them runs on the NFS server.
Consistency::Consistency(const Communicator& comm, const SystemFile& system, Use use, std::string lock_folder)
    : comm_(comm), system_(system), lock_folder_(std::move(lock_folder)), writes_(use.writes) {
  is_local_ = use.is_one_node && holds_everywhere(comm, system.file_system() == FileSystem::local);
  has_client_caches_ = !is_local_ && !holds_everywhere(comm, !system.has_client_caches());
  if (!has_client_caches_) return;
  has_several_caches_ = !use.is_one_node || !is_same_everywhere(comm, system.mount());
  // Even the ranks of one cache need care, since ranks elsewhere may have opened the file on their own.
  if (writes_ && (has_several_caches_ || !use.is_unique_open)) choose_access();
  refresh();
}

void Consistency::choose_access() {
  if (system_.has_client_caches()) system_.try_direct_io();
  const bool is_direct = system_.is_direct() && (!has_several_caches_ || system_.file_system() == FileSystem::nfs);
  is_direct_enough_ = holds_everywhere(comm_, is_direct || !system_.has_client_caches());
  // A guard protects only against other guards, so if one rank needs it, all use it.
  may_be_stale_ = system_.has_client_caches() || !is_direct_enough_;
  if (!is_direct_enough_) choose_locks();
}

// No guard helps against FUSE's write-back cache, which writes zeros over all beyond the end that it knows of.
void Consistency::fall_back_on_cache() const {
  if (has_several_caches_ && system_.file_system() == FileSystem::fuse) {
    fail(ErrorClass::io, R"(cannot share "{}" between clients: its FUSE file system refuses unaligned direct I/O)",
         system_.path());
  }
  system_.end_direct_io();
}

void Consistency::choose_locks() {
  if (locks_ != Locks::untested || is_local_ || !writes_) return;
  locks_ = do_range_locks_exclude() ? Locks::ranges : Locks::folder;
}

// Mount options such as `nolock` and `localflock` make locks succeed that no other client sees. So rank 0 locks a byte
// beyond any data, which differs from one open to the next, and all others must find it taken.
bool Consistency::do_range_locks_exclude() const {
  using Attempt = SystemFile::Attempt;
  std::int64_t byte = kLastOffset - 1 - static_cast<std::uint32_t>(std::hash<std::string>{}(lock_folder_));
  Attempt attempt = comm_.rank() == 0 ? system_.try_lock(byte, 1) : Attempt::refused;
  bcast(comm_, bytes_of(byte), 0).wait();
  if (comm_.rank() != 0) attempt = system_.try_lock(byte, 1);
  const bool excludes =
      holds_everywhere(comm_, attempt == (comm_.rank() == 0 ? Attempt::taken : Attempt::held_by_another));
  if (attempt == Attempt::taken) system_.unlock(byte, 1);
  return excludes;
}

void Consistency::refresh() const {
  if (!has_client_caches_) return;
  do_together(comm_, [&] {
    if (system_.has_client_caches()) system_.invalidate(0, 0);
  });
  if (may_miss_growth()) spread_size();
}

// The rank that sees the longest file tells the others its last byte.
void Consistency::spread_size() const {
  std::int64_t own = 0;
  do_together(comm_, [&] { own = system_.size(); });
  if (is_same_everywhere(comm_, own)) return;
  std::int64_t longest = own;
  allreduce(comm_, longest, PredefinedOperation::max).wait();
  std::int64_t source = own == longest ? comm_.rank() : comm_.size();
  allreduce(comm_, source, PredefinedOperation::min).wait();
  std::optional<std::byte> last;
  do_together(comm_, [&] {
    if (comm_.rank() != source) return;
    access({longest - 1, 1}, Direction::read, false, [&] {
      if (system_.read(longest - 1, &last.emplace(), 1) == 0) last.reset();
    });
  });
  bcast(comm_, bytes_of(last), static_cast<int>(source)).wait();
  if (last) do_together(comm_, [&] { reach(longest - 1, *last); });
}

void Consistency::reach(std::int64_t offset, std::byte value) const {
  if (system_.size() > offset) return;
  if (!writes_) {
    fail(ErrorClass::io, R"("{}" has {} bytes, but this node's client of the file system insists on {})",
         system_.path(), offset + 1, system_.size());
  }
  access({offset, 1}, Direction::write, false, [&] { system_.write(offset, &value, 1); });
}

void Consistency::change_size(const std::function<void()>& change) const {
  refresh();
  std::int64_t size = 0;
  do_together(comm_, [&] {
    if (comm_.rank() != 0) return;
    change();
    if (!has_client_caches_) return;
    system_.flush();
    size = system_.size();
  });
  if (!may_miss_growth()) return;
  bcast(comm_, bytes_of(size), 0).wait();
  do_together(comm_, [&] {
    if (system_.size() != size) system_.resize(size);
  });
}

// On a local disk every write takes a lock, so that others may rewrite the holes between their own pieces.
Consistency::Lock::Lock(const Consistency& owner, Run bounds, Direction direction, bool is_needed)
    : range(owner.needs_guard() ? whole_cache_blocks(bounds) : bounds) {
  const bool is_write = direction == Direction::write;
  if (is_needed && owner.locks_ == Locks::folder) {
    on_file.emplace(owner.lock_folder_, owner.comm_);
  } else if (is_needed || (is_write && owner.system_.file_system() == FileSystem::local)) {
    on_range.emplace(owner.system_, range.displacement, range.size, is_write);
  }
}

}  // namespace tessera::mpi::files
