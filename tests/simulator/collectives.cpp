#include <algorithm>
#include <cstdint>
#include <vector>

#include "mpi/services/collectives/blocking.hpp"
#include "tests/simulator/workload.hpp"

namespace tessera::simulator {
namespace {

using Numbers = std::vector<std::uint64_t>;

mpi::Data data_of(Numbers& numbers) { return mpi::Buffer::contiguous(numbers.data(), 8 * numbers.size()); }

class Call {
 public:
  Call(const mpi::Communicator& comm, std::uint64_t seed)
      : comm_(comm),
        random_(seed),
        salt_(random_.next()),
        root_(random_.below(comm.size())),
        is_blocking_(!random_.one_in(4)) {}

  bool run() {
    switch (random_.below(7)) {
      case 0:
        if (is_blocking_) mpi::blocking::barrier(comm_);
        if (!is_blocking_) mpi::barrier(comm_).wait();
        return true;
      case 1:
        return bcast();
      case 2:
        return gather();
      case 3:
        return allgather();
      case 4:
        return alltoall();
      default:
        return reduce(random_.one_in(2));
    }
  }

 private:
  // The size of one rank's part, of which a rank handles so many.
  std::size_t pick_count(int parts) {
    return 1 + random_.below(random_.pick<std::size_t>({4, 100, 6000}) / static_cast<std::size_t>(parts) + 1);
  }

  // What these senders have for these receivers, one block after another.
  Numbers blocks(std::size_t count, int sender, int senders, int receiver, int receivers) const {
    Numbers numbers;
    for (int from = sender; from < sender + senders; ++from) {
      for (int to = receiver; to < receiver + receivers; ++to) {
        for (std::size_t at = 0; at < count; ++at) numbers.push_back(salt_ * (from + 1) + (at << 8) + to);
      }
    }
    return numbers;
  }
  Numbers own_block(std::size_t count) const { return blocks(count, comm_.rank(), 1, 0, 1); }
  Numbers all_blocks(std::size_t count) const { return blocks(count, 0, comm_.size(), 0, 1); }

  bool bcast() {
    const std::size_t count = pick_count(1);
    Numbers numbers = own_block(count);
    if (is_blocking_) mpi::blocking::bcast(comm_, data_of(numbers), root_);
    if (!is_blocking_) mpi::bcast(comm_, data_of(numbers), root_).wait();
    return numbers == blocks(count, root_, 1, 0, 1);
  }

  bool gather() {
    const std::size_t count = pick_count(comm_.size());
    Numbers own = own_block(count);
    Numbers all(count * comm_.size());
    const mpi::Blocks target = comm_.rank() == root_ ? mpi::Blocks::packed(all.data(), 8 * count) : mpi::Blocks();
    if (is_blocking_) mpi::blocking::gather(comm_, data_of(own), target, root_);
    if (!is_blocking_) mpi::gather(comm_, data_of(own), target, root_).wait();
    return comm_.rank() != root_ || all == all_blocks(count);
  }

  bool allgather() {
    const std::size_t count = pick_count(comm_.size());
    Numbers own = own_block(count);
    Numbers all(count * comm_.size());
    const mpi::Blocks target = mpi::Blocks::packed(all.data(), 8 * count);
    if (is_blocking_) mpi::blocking::allgather(comm_, data_of(own), target);
    if (!is_blocking_) mpi::allgather(comm_, data_of(own), target).wait();
    return all == all_blocks(count);
  }

  bool alltoall() {
    const std::size_t count = pick_count(comm_.size());
    const Numbers out = blocks(count, comm_.rank(), 1, 0, comm_.size());
    Numbers in(out.size());
    const mpi::Blocks source = mpi::Blocks::packed(out.data(), 8 * count);
    const mpi::Blocks target = mpi::Blocks::packed(in.data(), 8 * count);
    if (is_blocking_) mpi::blocking::alltoall(comm_, source, target);
    if (!is_blocking_) mpi::alltoall(comm_, source, target).wait();
    return in == blocks(count, 0, comm_.size(), comm_.rank(), 1);
  }

  bool reduce(bool is_for_all) {
    const std::size_t count = pick_count(1);
    const Numbers own = own_block(count);
    Numbers sums(count);
    const mpi::Reduction reduction(own.data(), sums.data(), static_cast<std::int64_t>(count),
                                   mpi::Datatype::predefined(mpi::PredefinedType::uint64),
                                   mpi::Operation::predefined(mpi::PredefinedOperation::sum));
    if (is_blocking_)
      is_for_all ? mpi::blocking::allreduce(comm_, reduction) : mpi::blocking::reduce(comm_, reduction, root_);
    if (!is_blocking_) (is_for_all ? mpi::allreduce(comm_, reduction) : mpi::reduce(comm_, reduction, root_)).wait();
    if (!is_for_all && comm_.rank() != root_) return true;
    const auto ranks = static_cast<std::uint64_t>(comm_.size());
    for (std::size_t at = 0; at < count; ++at) {
      if (sums[at] != salt_ * (ranks * (ranks + 1) / 2) + ranks * (at << 8)) return false;
    }
    return true;
  }

  const mpi::Communicator& comm_;
  Random random_;
  std::uint64_t salt_;
  int root_;
  bool is_blocking_;
};

}  // namespace

bool run_collective(const mpi::Communicator& comm, std::uint64_t seed) { return Call(comm, seed).run(); }

}  // namespace tessera::simulator
