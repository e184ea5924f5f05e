#pragma once

#include <cstdint>
#include <vector>

#include "mpi/engine/progress/request.hpp"

namespace tessera::mpi::rma {

struct Assertions {
  bool no_check = false;
  bool no_store = false;
  bool no_put = false;
  bool no_precede = false;
  bool no_succeed = false;
};

// Which kind of access epoch is open, and which targets this process may access now.
// What does not fit it throws ErrorClass::rma_sync.
class AccessEpoch {
 public:
  // A fence opens an epoch only if an access follows it.
  enum class Mode : std::uint8_t { none, after_fence, fence, started, locks, lock_all };

  explicit AccessEpoch(int ranks) : targets_(ranks) {}

  Mode mode() const { return mode_; }
  bool is_in_progress() const { return mode_ > Mode::after_fence; }
  bool is_passive() const { return mode_ >= Mode::locks; }
  // Whether the targets are sure to call MPI before an access must be complete.
  bool is_active() const { return mode_ == Mode::fence || mode_ == Mode::started; }
  void begin(Mode mode);
  void end() { mode_ = Mode::none; }

  void open(int rank) { targets_[rank].is_open = true; }
  // It opens when the request completes.
  void open_after(int rank, Ref<Request> post) { targets_[rank].post = std::move(post); }
  void close(int rank) { targets_[rank] = {}; }
  bool is_open(int rank) const { return targets_[rank].is_open || mode_ == Mode::fence; }

  // Before each access. It may wait for the target's MPI_Win_post.
  void admit(int rank) {
    if (!is_open(rank)) admit_first(rank);
  }
  void admit_null() const;

  // Adds which epoch is open.
  [[noreturn]] void reject(const char* complaint) const;

 private:
  struct Target {
    bool is_open = false;
    Ref<Request> post;
  };

  void admit_first(int rank);

  Mode mode_ = Mode::none;
  std::vector<Target> targets_;
};

}  // namespace tessera::mpi::rma
