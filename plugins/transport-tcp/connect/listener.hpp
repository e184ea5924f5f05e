#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <tessera/plugin.hpp>
#include <vector>

#include "plugins/transport-tcp/connect/interfaces.hpp"
#include "plugins/transport-tcp/context.hpp"

namespace tessera::tcp {

// Accepts connections, and admits those whose Hello proves the key. Its token in the poller is its own address.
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
  // The callers that have proved the key since the last call.
  std::vector<Caller> admit();
  // If so, `admit` may have some although the poller has not said so.
  bool has_accepted_in_background() const { return has_accepted_in_background_; }

 private:
  std::vector<Endpoint> listen_in(const Offer& offer, PortRange ports);
  bool accept_in_background();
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
  std::atomic<bool> has_accepted_in_background_ = false;
  std::unique_ptr<BacklogGuard> guard_;
};

}  // namespace tessera::tcp
