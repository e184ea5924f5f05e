#include "manager/smpd/dialer.hpp"

#include <fmt/format.h>

#include <exception>
#include <utility>

#include "manager/smpd/journal.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

using namespace service;

constexpr std::size_t kMostRememberedNodes = 4096;
// A quicker failure delays nobody, and is better met afresh.
constexpr std::chrono::milliseconds kSlowFailure{900};
constexpr std::chrono::milliseconds kProbeInterval{250};
constexpr int kMostProbes = 8;
// Enough for a node that is back to answer on a local network. A slower one is used from the next job on.
constexpr std::chrono::milliseconds kProbePatience{50};

}  // namespace

Task<Call> Dialer::call(ConnectRequest request, Caller caller) {
  const std::shared_ptr<Node> node = node_at(request.addresses);
  if (!request.is_skippable) co_return co_await attempt(*node, request, caller);

  // Jobs that start together take turns, so that one of them finds a fault out for all.
  co_await await_recovery(node, request, caller);
  co_await node->changed.wait([&node] { return !node->is_being_called || !node->fault.empty(); });
  if (!node->fault.empty()) throw PeerError(node->fault);
  node->is_being_called = true;
  std::exception_ptr failure;
  Call call;
  try {
    call = co_await attempt(*node, request, caller);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  node->is_being_called = false;
  node->changed.notify();
  if (failure) std::rethrow_exception(failure);
  co_return call;
}

std::shared_ptr<Dialer::Node> Dialer::node_at(const std::vector<std::string>& addresses) {
  const bool is_full = nodes_.size() >= kMostRememberedNodes;
  std::erase_if(nodes_, [is_full](const auto& entry) {
    return entry.second.use_count() == 1 && (is_full || entry.second->fault.empty());
  });
  std::shared_ptr<Node>& node = nodes_[join(addresses, " ")];
  if (!node) node = std::make_shared<Node>();
  return node;
}

Task<> Dialer::await_recovery(std::shared_ptr<Node> node, const ConnectRequest& request, const Caller& caller) {
  if (node->fault.empty()) co_return;
  const bool is_due = node->is_denial
                          ? node->probes == 0 && authenticator_.seconds_until_next_call(request.addresses.front()) == 0
                          : node->probes < kMostProbes && Clock::now() > node->last_probe + kProbeInterval;
  if (is_due) {
    ++node->probes;
    node->last_probe = Clock::now();
    spawn(loop_, probe(node, request, caller));
  }
  const std::chrono::duration<double> patience = node->last_probe + kProbePatience - Clock::now();
  co_await node->changed.wait_for(patience.count(), [&node] { return node->fault.empty() || node->probes == 0; });
}

Task<> Dialer::probe(std::shared_ptr<Node> node, ConnectRequest request, Caller caller) {
  try {
    const Call call = co_await attempt(*node, request, caller);
    call.channel->close();
  } catch (const std::exception& fault) {
    journal(log::Level::debug, fmt::format("{} {}", request.addresses.front(), fault_of(fault)));
  }
  --node->probes;
  node->changed.notify();
}

Task<Call> Dialer::attempt(Node& node, const ConnectRequest& request, const Caller& caller) {
  const Clock::time_point begun = Clock::now();
  const auto note = [&node, begun](std::string fault, bool is_denial) {
    if (begun < node.known_since) return;
    node.known_since = begun;
    node.fault = std::move(fault);
    node.is_denial = is_denial;
    node.changed.notify();
  };
  try {
    Call call = co_await call_manager(loop_, options_, authenticator_, streams_, request, caller);
    note("", false);
    co_return call;
  } catch (const Denial& denial) {
    if (!node.is_denial || !request.is_skippable) {
      journal(log::Level::warning,
              fmt::format("{}, called for {}, {}", request.addresses.front(), caller.user, denial.what()));
    }
    note(denial.what(), true);
    throw;
  } catch (const std::exception& fault) {
    note(Clock::now() - begun > kSlowFailure ? fault_of(fault) : "", false);
    throw;
  }
}

}  // namespace tessera::manager
