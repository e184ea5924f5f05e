// What all kinds of epoch share. The calls themselves are in active_target.cpp, passive_target.cpp and
// lock_all.cpp.
#include "mpi/services/one_sided/sync/epochs.hpp"

#include <array>
#include <exception>

#include "mpi/base/error.hpp"
#include "mpi/engine/job/runtime.hpp"

namespace tessera::mpi::rma {

Epochs::Epochs(const Communicator& communicator, const MemoryMap& map, Server& server)
    : communicator_(communicator),
      map_(map),
      server_(server),
      targets_(communicator.size()),
      calls_between_polls_(job().is_oversubscribed || !map.is_all_mapped() ? 8 : 256) {}

void Epochs::reject(const char* complaint) const {
  static constexpr std::array kOpenEpochs{"no access epoch is open",
                                          "the last synchronisation was MPI_Win_fence",
                                          "the accesses since MPI_Win_fence still await the next fence",
                                          "the epoch of MPI_Win_start is open",
                                          "an epoch of MPI_Win_lock is open",
                                          "the epoch of MPI_Win_lock_all is open"};
  fail(ErrorClass::rma_sync, "{}: {}", complaint, kOpenEpochs[static_cast<std::size_t>(mode_)]);
}

void Epochs::begin(Mode mode) {
  if (mode_ != Mode::none && mode_ != Mode::after_fence) reject("this call cannot open an epoch within another");
  mode_ = mode;
}

void Epochs::admit_null() const {
  if (mode_ == Mode::none) reject("an access needs MPI_Win_fence, MPI_Win_start or a lock before it");
}

void Epochs::admit_first(int rank) {
  admit_null();
  Target& target = targets_[rank];
  if (mode_ == Mode::after_fence) {
    mode_ = Mode::fence;
  } else if (target.state == State::awaiting_post) {
    wait_until([&] { return target.post->is_complete(); });
    target.state = State::open;
  } else {
    fail(ErrorClass::rma_sync, "the target, rank {}, {}", rank,
         mode_ == Mode::started ? "is not in the group given to MPI_Win_start" : "is not locked");
  }
}

TargetQueue& Epochs::channel(int rank) {
  std::unique_ptr<TargetQueue>& channel = targets_[rank].channel;
  if (!channel) {
    channel = std::make_unique<TargetQueue>(PeerChannel(communicator_, rank));
    channels_.push_back(channel.get());
  }
  return *channel;
}

// Other threads may open channels meanwhile, so the list is read by index.
std::exception_ptr Epochs::try_settle_all(Completion completion) {
  for (TargetQueue* each : channels_) each->send();
  std::exception_ptr failure;
  for (std::size_t i = 0; i < channels_.size(); ++i) {  // NOLINT(modernize-loop-convert)
    try {
      channels_[i]->wait(completion);
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
  }
  fence_accesses(completion);
  return failure;
}

void Epochs::settle_all(Completion completion) {
  if (const std::exception_ptr failure = try_settle_all(completion)) std::rethrow_exception(failure);
}

void Epochs::check_all_closed() const {
  if (mode_ != Mode::none && mode_ != Mode::after_fence) reject("the window cannot be freed yet");
  if (is_exposed_) fail(ErrorClass::rma_sync, "the window cannot be freed between MPI_Win_post and MPI_Win_wait");
}

void Epochs::drain() { settle_all(Completion::remote); }

}  // namespace tessera::mpi::rma
