#include "mpi/services/one_sided/sync/active_target.hpp"

#include <utility>

#include "mpi/services/collectives/blocking.hpp"
#include "mpi/services/first_error.hpp"

namespace tessera::mpi::rma {

void ActiveTarget::fence(Assertions assertions) {
  if (epoch_.mode() != AccessEpoch::Mode::fence) epoch_.begin(AccessEpoch::Mode::after_fence);
  FirstError error;
  error.attempt([this] { pending_.flush_all(Completion::remote); });
  error.attempt([this] { blocking::barrier(communicator_); });
  epoch_.end();
  if (!assertions.no_succeed) epoch_.begin(AccessEpoch::Mode::after_fence);
  error.throw_if_any();
}

std::vector<int> ActiveTarget::ranks_of(const Group& group) const {
  std::vector<int> ranks(group.size());
  for (int i = 0; i < group.size(); ++i) {
    ranks[i] = communicator_.group().find(group.member(i));
    if (ranks[i] == kUndefined) fail(ErrorClass::group, "rank {} of the group is not in the window's group", i);
  }
  return ranks;
}

// It does not wait: a target's post is needed only by the first access to it.
void ActiveTarget::start(const Group& targets, Assertions assertions) {
  std::vector<int> ranks = ranks_of(targets);
  epoch_.begin(AccessEpoch::Mode::started);
  targets_ = std::move(ranks);
  for (const int rank : targets_) {
    if (assertions.no_check) {
      epoch_.open(rank);
    } else {
      epoch_.open_after(rank, PeerChannel(communicator_, rank).receive(Tag::post, Buffer()).request());
    }
  }
}

void ActiveTarget::complete() {
  if (epoch_.mode() != AccessEpoch::Mode::started) epoch_.reject("there is no MPI_Win_start to complete");
  FirstError error;
  for (const int rank : targets_) {
    error.attempt([&] { complete_at(rank); });
    epoch_.close(rank);
  }
  epoch_.end();
  error.attempt([this] { pending_.flush_all(Completion::local); });
  error.throw_if_any();
}

void ActiveTarget::complete_at(int rank) {
  epoch_.admit(rank);
  const PeerChannel channel(communicator_, rank);
  if (pending_.has_messages_for(rank)) {
    pending_.queue(rank).add(ActiveMessage::Kind::complete);
    pending_.queue(rank).send();
  } else {
    channel.notify(WindowNotice::complete);
  }
  if (const std::exception_ptr loss = channel.loss()) std::rethrow_exception(loss);
}

void ActiveTarget::post(const Group& origins, Assertions assertions) {
  if (is_exposed_) fail(ErrorClass::rma_sync, "the last MPI_Win_post has not been ended by MPI_Win_wait");
  origins_ = ranks_of(origins);
  completed_ = 0;
  is_exposed_ = true;
  if (assertions.no_check) return;
  for (const int rank : origins_) PeerChannel(communicator_, rank).signal(Tag::post);
}

bool ActiveTarget::have_all_completed() const {
  while (completed_ < origins_.size() && server_.has_completed(origins_[completed_])) ++completed_;
  return completed_ == origins_.size();
}

void ActiveTarget::end_exposure() {
  is_exposed_ = false;
  FirstError error;
  for (const int rank : origins_) error.attempt([&] { server_.take_completion(rank); });
  error.throw_if_any();
}

void ActiveTarget::wait() {
  if (!is_exposed_) fail(ErrorClass::rma_sync, "there is no MPI_Win_post to wait for");
  wait_until([this] { return have_all_completed(); });
  end_exposure();
}

bool ActiveTarget::test() {
  if (!is_exposed_) fail(ErrorClass::rma_sync, "there is no MPI_Win_post to test");
  if (!test_for([this] { return have_all_completed(); })) return false;
  end_exposure();
  return true;
}

}  // namespace tessera::mpi::rma
