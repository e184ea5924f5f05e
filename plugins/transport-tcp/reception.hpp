#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <tessera/plugin.hpp>
#include <vector>

#include "interfaces.hpp"
#include "station.hpp"

namespace tessera::tcp {

// Listens, and lets in the callers that prove the key. Its token in the poller is its own address.
class Listener {
 public:
  struct Caller {
    Socket socket;
    Ip called_at;
    Arriving<Hello> hello;
  };

  Listener(Context& context, plugin::Host host);

  // `ports` is the setting tcp.ports. Throws if it can listen nowhere.
  std::vector<Endpoint> listen(const Offer& offer, const std::string& ports);
  // Those who have proved themselves since the last time.
  std::vector<Caller> admit();
  // If so, `admit` may have some although the poller has not said so.
  bool has_worked_meanwhile() const { return has_worked_meanwhile_; }

 private:
  std::vector<Endpoint> listen_in(const Offer& offer, PortRange ports);
  bool work_meanwhile();
  void examine_silent();
  void accept_some();
  void examine(Caller caller);
  bool is_first_use(const Hello& hello);

  Context& context_;
  plugin::Host host_;
  std::size_t most_silent_;

  std::mutex mutex_;           // against the guard's thread
  std::deque<Caller> silent_;  // the oldest first
  std::vector<Caller> admitted_;
  std::vector<std::uint64_t> used_proofs_;  // the start of each, sorted
  int dropped_ = 0;
  std::atomic<bool> has_worked_meanwhile_ = false;
  std::unique_ptr<BacklogGuard> guard_;
};

}  // namespace tessera::tcp
