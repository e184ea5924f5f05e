#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <set>
#include <utility>

#include "core/log/log.hpp"
#include "manager/cluster/client.hpp"
#include "manager/io/pipes.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/os/system.hpp"
#include "manager/smpd/admin/key_files.hpp"
#include "manager/smpd/control/operands.hpp"
#include "manager/smpd/control/settings_text.hpp"
#include "support/host_ranges.hpp"
#include "support/printable.hpp"
#include "support/text.hpp"
#include "tools/mpictl/commands.hpp"

namespace tessera::mpictl {
namespace {

using namespace manager;
using service::Order;

// The rest of a message is for the addresses, the key and the signature.
constexpr std::size_t kMaxOrderText = Channel::kMaxRequest - 2048;
// A node tries its installed smpd before it promises a restart.
constexpr int kSecondsToObey = 10;

std::string setting_named(const std::string& word) {
  std::string name = lower_case(word);
  if (name == "nodes") throw ConfigError("\"mpictl all sethosts\" changes the node list.");
  const auto is_allowed = [](unsigned char character) {
    return std::isalnum(character) != 0 || character == '.' || character == '_' || character == '-';
  };
  if (name.empty() || !std::ranges::all_of(name, is_allowed))
    throw ConfigError("a setting's name is a word such as smpd.min_uid, and its value is the next word.");
  return name;
}

// Also gives the nodes that the order lists.
Order order_from(const std::vector<std::string>& words, std::vector<NodeEntry>& listed) {
  Order order;
  const std::string& verb = words.front();
  if (verb == "set" && words.size() == 3) {
    order = {.action = Order::Action::set, .setting = setting_named(words[1]), .value = words[2]};
  } else if (verb == "unset" && words.size() == 2) {
    order = {.action = Order::Action::unset, .setting = setting_named(words[1])};
  } else if (verb == "sethosts" && words.size() > 1) {
    listed = parse_node_list({words.begin() + 1, words.end()}, "sethosts");
    std::vector<std::string> items(listed.size());
    std::ranges::transform(listed, items.begin(), spelling_of);
    order = {.action = Order::Action::set_hosts, .value = compress_host_names(items)};
  } else if (verb == "setphrase" && words.size() == 1) {
    order.action = Order::Action::set_phrase;
  } else if (verb == "restart" && words.size() == 1) {
    order.action = Order::Action::restart;
  } else if (verb == "set" && words.size() > 3) {
    throw ConfigError("a setting's value is one word. Write a list with commas, as in ada,bob.");
  } else {
    throw ConfigError(
        "after \"mpictl all\" comes set KEY VALUE, unset KEY, sethosts HOST[:SLOTS]..., setphrase or restart.");
  }
  if (order.setting.size() + order.value.size() > kMaxOrderText)
    throw ConfigError(fmt::format("an order may hold at most {} bytes.", kMaxOrderText));
  return order;
}

struct Recipient {
  Contact node;
  bool is_optional = false;  // this machine, which is dropped if the list has it under another name
  service::Outcome outcome;
};

// Takes an order straight to each node's port, all at once. No node depends on another, nor on this machine's smpd.
class Courier {
 public:
  explicit Courier(const Invocation& invocation)
      : key_(require_own_key()),
        settings_(Settings::load_for_service(!own_user().administrator, invocation.overrides)),
        client_(loop_, settings_, std::nullopt),
        options_(tcp_options(settings_)),
        timeout_(seconds_in(settings_, "smpd.connect_timeout")) {}

  void add(const std::vector<NodeEntry>& nodes) {
    for (const NodeEntry& node : nodes) {
      if (names_.insert(lower_case(node.host)).second) recipients_.push_back({Contact(node.host)});
    }
  }

  void add_listed() {
    try {
      run_to_end(loop_, fetch_list());
    } catch (const std::runtime_error&) {
      add(settings_.nodes());  // as when the manager awaits its restart after an upgrade
    }
  }

  // A machine from which jobs start need not be listed, but needs the same password and settings.
  void add_this_machine() {
    if (client_.has_service() || !read_enrolled_keys().empty()) recipients_.push_back({Contact(host_name()), true});
  }

  bool has_nobody() const { return recipients_.empty(); }

  const std::vector<Recipient>& deliver(const Order& order) {
    allow_handles(recipients_.size() + kSpareHandles);
    std::vector<Task<>> calls;
    for (Recipient& each : recipients_) calls.push_back(client_.locate(each.node));
    run_to_end(loop_, together(std::exchange(calls, {})));
    const auto is_here = [](const Recipient& each) { return each.node.this_machine; };
    if (recipients_.back().is_optional && std::ranges::count_if(recipients_, is_here) > 1) recipients_.pop_back();
    for (Recipient& each : recipients_) calls.push_back(deliver_to(each, order));
    run_to_end(loop_, together(std::move(calls)));
    return recipients_;
  }

 private:
  Task<> fetch_list() {
    const std::vector<NodeEntry> nodes = co_await client_.node_list();
    add(client_.has_service() ? nodes : settings_.nodes());
  }

  Task<> deliver_to(Recipient& recipient, Order order) {
    const Contact& node = recipient.node;
    if (!node.error.empty()) {
      const std::string name = fmt::format("node {} ", node.host);
      recipient.outcome.text = node.error.substr(node.error.starts_with(name) ? name.size() : 0);
      co_return;
    }
    // Every node has the loopback address.
    order.host = node.this_machine ? host_name() : node.host;
    if (!node.this_machine) order.addresses = node.addresses;
    order.port = options_.port;
    std::string_view advice;
    try {
      TcpConnection connection = co_await connect_to(loop_, node.addresses, options_, timeout_);
      Channel channel(loop_, std::move(connection.stream));
      channel.set_deadline(timeout_, "when asked for a challenge");
      advice = "\n  An smpd of release 0.1 takes no orders.";
      co_await channel.send(service::framed(service::kAskChallenge));
      const Frame first = co_await channel.receive();
      const std::string& challenge = service::body_of(first, service::kChallenge);

      const service::SignedOrder signed_order = sign_order(key_, challenge, order);
      channel.set_deadline(timeout_ + kSecondsToObey, "when given the order");
      advice = "\n  It may have carried the order out. Giving it again does no harm.";
      co_await channel.send(service::framed(signed_order));
      const Frame last = co_await channel.receive();
      recipient.outcome = OrderCipher(key_.enrolment(false), challenge, signed_order.nonce)
                              .open_outcome(service::body_of(last, service::kSealedOutcome));
    } catch (const Refusal& refusal) {
      recipient.outcome.text = refusal.what();
    } catch (const std::exception& fault) {
      recipient.outcome.text = fault_of(fault).append(advice);
    }
  }

  AdminKey key_;
  Settings settings_;
  EventLoop loop_;
  Client client_;
  TcpOptions options_;
  int timeout_;
  std::set<std::string> names_;
  std::vector<Recipient> recipients_;
};

// Nodes that say the same share a line.
void print_outcomes(const std::vector<Recipient>& recipients, bool done) {
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (const auto& [node, is_optional, outcome] : recipients) {
    if (outcome.is_done != done) continue;
    auto group = std::ranges::find(groups, outcome.text, &decltype(groups)::value_type::first);
    if (group == groups.end()) group = groups.insert(group, {outcome.text, {}});
    group->second.push_back(node.host);
  }
  for (const auto& [text, hosts] : groups) {
    std::vector<std::string> lines = split(text, '\n');
    for (std::string& line : lines) line = printable(line);
    if (done) fmt::print("{}: {}\n", compress_host_names(hosts), lines.empty() ? "done." : join(lines, "\n  "));
    if (!done) log::error("missed {}: {}", compress_host_names(hosts), join(lines, "\n  "));
  }
  std::fflush(stdout);
}

}  // namespace

int all(const Invocation& invocation) {
  if (invocation.phrase)
    throw ConfigError("\"mpictl all\" takes no --phrase. A new password comes from the terminal or stdin.");
  std::vector<NodeEntry> newly_listed;
  Order order = order_from(invocation.operands, newly_listed);
  Courier courier(invocation);
  if (invocation.has("nodes")) {
    courier.add(parse_node_list({invocation.flags.at("nodes")}, "--nodes"));
  } else {
    courier.add(newly_listed);
    courier.add_listed();
    courier.add_this_machine();
  }
  if (courier.has_nobody()) throw std::runtime_error("no node is listed here. Name some: --nodes HOST,...");
  if (order.action == Order::Action::set_phrase) {
    order.value = ask_for_password();
    if (order.value.empty()) throw std::runtime_error("the password is empty, so nothing was changed.");
  }

  const std::vector<Recipient>& recipients = courier.deliver(order);
  print_outcomes(recipients, true);
  print_outcomes(recipients, false);
  std::vector<std::string> missed;
  for (const Recipient& each : recipients) {
    // A name that leads nowhere is no node, and to take it off the list is the remedy.
    const bool is_dropped = order.action == Order::Action::set_hosts && !invocation.has("nodes") &&
                            each.node.addresses.empty() &&
                            std::ranges::count(newly_listed, each.node.host, &NodeEntry::host) == 0;
    if (!each.outcome.is_done && !is_dropped) missed.push_back(each.node.host);
  }
  if (missed.empty()) return 0;
  if (missed.size() == recipients.size()) throw std::runtime_error("no node has confirmed the change.");
  throw std::runtime_error(fmt::format("missed {} of {} nodes. To catch up, repeat the command with: --nodes \"{}\"",
                                       missed.size(), recipients.size(), compress_host_names(missed)));
}

}  // namespace tessera::mpictl
