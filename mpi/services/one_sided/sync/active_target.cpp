// Fences, and post, start, complete and wait. An epoch ends even if its call reports a refused access.
#include <exception>
#include <utility>

#include "mpi/base/error.hpp"
#include "mpi/services/collectives/blocking.hpp"
#include "mpi/services/one_sided/sync/epochs.hpp"

namespace tessera::mpi::rma {

void Epochs::fence(Assertions assertions) {
  if (mode_ != Mode::fence) begin(Mode::after_fence);
  const std::exception_ptr failure = try_settle_all(Completion::remote);
  blocking::barrier(communicator_);
  mode_ = assertions.no_succeed ? Mode::none : Mode::after_fence;
  if (failure) std::rethrow_exception(failure);
}

std::vector<int> Epochs::ranks_of(const Group& group) const {
  std::vector<int> ranks(group.size());
  for (int i = 0; i < group.size(); ++i) {
    ranks[i] = communicator_.group().find(group.member(i));
    if (ranks[i] == kUndefined) fail(ErrorClass::group, "rank {} of the group is not in the window's group", i);
  }
  return ranks;
}

void Epochs::post(const Group& origins, Assertions assertions) {
  if (is_exposed_) fail(ErrorClass::rma_sync, "the last MPI_Win_post has not been ended by MPI_Win_wait");
  const std::vector<int> ranks = ranks_of(origins);
  is_exposed_ = true;
  completions_due_ += ranks.size();
  if (assertions.no_check) return;
  for (const int rank : ranks) PeerChannel(communicator_, rank).signal(Tag::post);
}

// It does not wait: a target's post is needed only by the first access to it.
void Epochs::start(const Group& targets, Assertions assertions) {
  std::vector<int> ranks = ranks_of(targets);
  begin(Mode::started);
  started_ = std::move(ranks);
  for (const int rank : started_) {
    targets_[rank].state = assertions.no_check ? State::open : State::awaiting_post;
    if (!assertions.no_check)
      targets_[rank].post = PeerChannel(communicator_, rank).receive(Tag::post, Buffer()).request();
  }
}

void Epochs::complete() {
  if (mode_ != Mode::started) reject("there is no MPI_Win_start to complete");
  for (const int rank : started_) {
    admit(rank);
    targets_[rank].state = State::closed;
    if (has_orders_under_way(rank)) {
      channel(rank).add(ActiveMessage::Kind::complete);
      channel(rank).send();
    } else {
      PeerChannel(communicator_, rank).notify(WindowNotice::complete);
    }
  }
  mode_ = Mode::none;
  settle_all(Completion::local);
}

void Epochs::wait() {
  if (!is_exposed_) fail(ErrorClass::rma_sync, "there is no MPI_Win_post to wait for");
  wait_until([this] { return has_exposure_ended(); });
  is_exposed_ = false;
}

bool Epochs::test() {
  if (!is_exposed_) fail(ErrorClass::rma_sync, "there is no MPI_Win_post to test");
  is_exposed_ = !test_for([this] { return has_exposure_ended(); });
  return !is_exposed_;
}

}  // namespace tessera::mpi::rma
