#include "mpi/bindings/interoperability/staged_request.hpp"

#include "mpi/bindings/handles/table.hpp"
#include "mpi/engine/progress/task.hpp"

namespace tessera::mpi::bindings {
namespace {

class StagedRequest final : public Request {
 public:
  StagedRequest(Request& inner, MPIR_Stage_function* step, void* state) : inner_(inner), step_(step), state_(state) {
    owner = inner.owner;
    if (inner.is_active()) {
      follower_ = follow().request();
    } else {
      complete();
    }
  }
  ~StagedRequest() override {
    follower_ = nullptr;
    inner_ = nullptr;
    step_(state_, MPIR_STAGE_FREE);
  }

  bool is_persistent() const override { return inner_->is_persistent(); }
  bool is_active() const override { return inner_->is_active(); }
  bool delays_finalize() const override { return inner_->delays_finalize(); }
  void cancel() override { inner_->cancel(); }
  void inspect() override { inner_->inspect(); }

  void start() override {
    if (!is_active()) step_(state_, MPIR_STAGE_START);
    inner_->start();
    reopen();
    follower_ = follow().request();
  }

  void collect() override {
    inner_->collect();
    reopen();
    complete();
  }

 private:
  Task follow() {
    co_await inner_->settled();
    step_(state_, MPIR_STAGE_COMPLETE);
    status = inner_->status;
    complete_with(inner_->failure());
  }

  Ref<Request> inner_;
  Ref<Request> follower_;
  MPIR_Stage_function* step_;
  void* state_;
};

}  // namespace

void stage_request(MPI_Request& handle, MPIR_Stage_function* step, void* state) {
  const auto staged = make_ref<StagedRequest>(request_handles.object<Request>(handle, "request"), step, state);
  request_handles.retire(handle);
  handle = request_handles.publish<MPI_Request>(staged);
}

}  // namespace tessera::mpi::bindings
