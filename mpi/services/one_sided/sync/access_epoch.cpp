#include "mpi/services/one_sided/sync/access_epoch.hpp"

#include <array>

#include "mpi/base/error.hpp"

namespace tessera::mpi::rma {

void AccessEpoch::reject(const char* complaint) const {
  static constexpr std::array kOpenEpochs{"no access epoch is open",
                                          "the last synchronisation was MPI_Win_fence",
                                          "the accesses since MPI_Win_fence still await the next fence",
                                          "the epoch of MPI_Win_start is open",
                                          "an epoch of MPI_Win_lock is open",
                                          "the epoch of MPI_Win_lock_all is open"};
  fail(ErrorClass::rma_sync, "{}: {}", complaint, kOpenEpochs[static_cast<std::size_t>(mode_)]);
}

void AccessEpoch::begin(Mode mode) {
  if (is_in_progress()) reject("this call cannot open an epoch within another");
  mode_ = mode;
}

void AccessEpoch::admit_null() const {
  if (mode_ == Mode::none) reject("an access needs MPI_Win_fence, MPI_Win_start or a lock before it");
}

void AccessEpoch::admit_first(int rank) {
  admit_null();
  if (mode_ == Mode::after_fence) {
    mode_ = Mode::fence;
  } else if (const Ref<Request> post = targets_[rank].post) {
    wait_until([&] { return post->is_complete(); });
    post->throw_if_failed();
    open(rank);
  } else {
    fail(ErrorClass::rma_sync, "the target, rank {}, {}", rank,
         mode_ == Mode::started ? "is not in the group given to MPI_Win_start" : "is not locked");
  }
}

}  // namespace tessera::mpi::rma
