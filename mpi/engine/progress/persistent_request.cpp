#include "mpi/engine/progress/persistent_request.hpp"

#include "mpi/base/error.hpp"

namespace tessera::mpi {

void PersistentRequest::start() {
  if (is_active()) fail(ErrorClass::request, "the request is still active; complete it before starting it again");
  round_ = begin_();
  reopen();
  if (round_->is_complete()) return finish_round();
  follower_ = follow_round().request();
}

void PersistentRequest::cancel() {
  if (!is_active()) fail(ErrorClass::request, "the request has not been started");
  round_->cancel();
}

void PersistentRequest::collect() {
  follower_ = nullptr;
  round_ = nullptr;
  reopen();
  complete();
}

Task PersistentRequest::follow_round() {
  co_await round_->settled();
  finish_round();
}

void PersistentRequest::finish_round() {
  status = round_->status;
  complete_with(round_->failure());
}

}  // namespace tessera::mpi
