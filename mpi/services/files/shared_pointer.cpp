#include "mpi/services/files/shared_pointer.hpp"

#include <atomic>

#include "mpi/services/collectives/values.hpp"
#include "mpi/services/files/agreement.hpp"
#include "mpi/services/files/system/lock_folder.hpp"
#include "mpi/services/files/system/system_file.hpp"

namespace tessera::mpi::files {

void SharedPointer::open(const Communicator& comm, bool is_one_node, const std::string& counter_path) {
  if (comm.size() == 1 || (is_one_node && share_memory(comm))) return;
  comm_ = &comm;
  counter_path_ = counter_path;
}

// Ranks of one node may still be unable to, as when each is in a container.
bool SharedPointer::share_memory(const Communicator& comm) {
  std::string name;
  if (comm.rank() == 0) failure_of([&] { name = memory_.emplace(sizeof seen_).name(); });
  bcast_text(comm, name, 0).wait();
  if (name.empty()) return false;
  if (comm.rank() != 0) failure_of([&] { memory_.emplace(name, sizeof seen_); });
  if (!holds_everywhere(comm, memory_.has_value())) memory_.reset();
  return memory_.has_value();
}

void SharedPointer::close(const Communicator& comm) {
  memory_.reset();
  if (counter_path_.empty()) return;
  std::int64_t user = has_used_file_ ? comm.rank() : comm.size();
  allreduce(comm, user, PredefinedOperation::min).wait();
  if (user == comm.rank()) SystemFile::remove(counter_path_);
}

std::int64_t SharedPointer::advance(std::int64_t etypes) {
  std::int64_t before = seen_;
  if (memory_) {
    before = std::atomic_ref(*reinterpret_cast<std::int64_t*>(memory_->data())).fetch_add(etypes);
  } else if (!counter_path_.empty()) {
    before = add_in_file(etypes);
  }
  seen_ = before + etypes;
  return origin_ + before;
}

Task SharedPointer::settle(CollectiveCall call) {
  std::int64_t highest = seen_;
  co_await allreduce(call, highest, PredefinedOperation::max);
  seen_ = highest;
}

// Byte-range locks might hold on this client alone, and an independent call cannot find that out.
std::int64_t SharedPointer::add_in_file(std::int64_t etypes) {
  const LockFolder lock(counter_path_ + ".lock", *comm_);
  SystemFile counter(counter_path_, {.reads = true, .writes = true, .creates = true, .spans_nodes = true});
  has_used_file_ = true;
  if (counter.has_client_caches()) counter.invalidate(0, 0);
  std::int64_t before = 0;
  counter.read(0, reinterpret_cast<std::byte*>(&before), sizeof before);
  const std::int64_t after = before + etypes;
  counter.write(0, reinterpret_cast<const std::byte*>(&after), sizeof after);
  if (counter.has_client_caches()) counter.flush();
  counter.close();
  return before;
}

}  // namespace tessera::mpi::files
