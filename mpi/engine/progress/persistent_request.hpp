#pragma once

#include <functional>

#include "mpi/engine/progress/task.hpp"

namespace tessera::mpi {

// Makes any operation persistent: each start calls `begin`, which holds the arguments.
class PersistentRequest : public Request {
 public:
  explicit PersistentRequest(std::function<Ref<Request>()> begin) : begin_(std::move(begin)) { complete(); }

  bool is_persistent() const override { return true; }
  bool is_active() const override { return static_cast<bool>(round_); }
  void start() override;
  void cancel() override;
  void collect() override;
  bool delays_finalize() const override { return round_ && round_->delays_finalize(); }

 private:
  Task follow_round();
  void finish_round();

  std::function<Ref<Request>()> begin_;
  Ref<Request> round_;
  Ref<Request> follower_;
};

}  // namespace tessera::mpi
