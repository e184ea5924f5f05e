#pragma once

#include <functional>
#include <optional>
#include <string>

#include "manager/cluster/client.hpp"

namespace tessera::manager {

// Keeps this machine's smpd told about a job, so that it can count, list and record it, and pass on a request to end
// it. The job needs none of that: a manager that is absent or stuck is done without, and one that starts is told.
class Registration {
 public:
  using Killed = std::function<void(const std::string& asker)>;

  Registration(EventLoop& loop, Settings& settings, Killed killed);

  // Both wait no longer than smpd.skip_timeout.
  Task<> open();
  Task<> flush();

  // What the manager said when it was last reached. Nothing if none has been.
  const std::optional<service::Welcome>& facts() const { return facts_; }

  // Only the latest report counts.
  void report(service::JobReport report);
  // Nothing while there is no manager.
  Task<std::optional<service::Turn>> ask_turn(service::TurnRequest request);

 private:
  Task<> stay_registered();
  Task<> tell(Channel& channel);
  Task<> hear(Channel& channel);

  EventLoop& loop_;
  Client client_;
  int patience_seconds_;
  Killed killed_;
  std::optional<service::Welcome> facts_;
  std::optional<service::JobReport> report_;
  std::optional<service::TurnRequest> unsent_request_;
  std::optional<service::Turn> turn_;
  bool has_tried_ = false;
  bool is_connected_ = false;
  bool has_news_ = false;
  bool is_sending_ = false;
  Condition changed_;
};

}  // namespace tessera::manager
