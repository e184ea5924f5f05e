#include "manager/smpd/admin/orders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "core/config/setting_values.hpp"
#include "manager/os/system.hpp"
#include "manager/smpd/admin/key_files.hpp"
#include "manager/smpd/admin/settings_change.hpp"
#include "manager/smpd/journal.hpp"
#include "support/os/installation.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

using namespace service;

// For the log. A plugin's setting may hold a secret, so no setting's value is shown.
std::string summary_of(const Order& order) {
  switch (order.action) {
    case Order::Action::set:
      return "set " + order.setting;
    case Order::Action::unset:
      return "unset " + order.setting;
    case Order::Action::set_hosts:
      return "sethosts " + order.value;
    case Order::Action::set_phrase:
      return "setphrase";
    case Order::Action::restart:
      return "restart";
  }
  return "an unknown order";
}

std::string as_sentence(std::string_view text) {
  return fmt::format("{}{}", text, text.ends_with('.') || text.ends_with('?') ? "" : ".");
}

}  // namespace

Task<> Orders::take(Channel& channel, std::string address) {
  co_await channel.receive();
  const std::string challenge = new_challenge();
  Frame first = framed(kChallenge);
  first.body = challenge;
  co_await channel.send(std::move(first));
  const Frame frame = co_await channel.receive();
  const auto signed_order = as<SignedOrder>(frame);

  // Anybody may call, so the throttle keeps the log short, and a stranger is told nothing about our files.
  Throttle::Turn turn = co_await refusals_.take_turn(address, channel);
  std::optional<OrderCipher> cipher;
  std::string key_name;
  Order order;
  std::string refusal;
  try {
    const Enrolment key = signer_of(signed_order, challenge, read_enrolled_keys());
    key_name = key.name;
    order = cipher.emplace(key, challenge, signed_order.nonce).open_order(signed_order.sealed);
  } catch (const std::exception& fault) {
    journal(log::Level::warning, fmt::format("an order from {} is refused: this node {}", address, fault_of(fault)));
    const bool is_public = dynamic_cast<const PeerError*>(&fault) != nullptr;
    refusal = is_public ? fault.what() : "cannot check the order.\n  Its log says why.";
  }
  if (!refusal.empty()) co_return co_await channel.refuse(refusal);
  turn.pass();

  channel.clear_deadline();
  Outcome outcome;
  try {
    require_meant_for_us(order);
    outcome.text = co_await carry_out(order, key_name);
    outcome.is_done = true;
  } catch (const PeerError& fault) {
    outcome.text = fault.what();
  } catch (const std::exception& fault) {
    outcome.text = "has changed nothing.\n  " + as_sentence(fault.what());
  }
  journal(outcome.is_done ? log::Level::info : log::Level::warning,
          fmt::format("the key {}, from {}, orders: {}. {}", key_name, address, summary_of(order),
                      outcome.is_done ? "Done." : "This node " + outcome.text));
  Frame last = framed(kSealedOutcome);
  last.body = cipher->seal(outcome);
  co_await channel.send(std::move(last));
}

void Orders::require_meant_for_us(const Order& order) const {
  const std::string own = lower_case(host_name());
  const std::string meant = lower_case(order.host);
  const auto is_ours = [this](const std::string& address) { return is_own_address(loop_, address); };
  if (order.port == port_ &&
      (meant == own || meant == own.substr(0, own.find('.')) || std::ranges::any_of(order.addresses, is_ours))) {
    return;
  }
  throw PeerError(fmt::format("is not the machine that answered: that is {}, port {}.", host_name(), port_));
}

// Gives what remains to happen.
Task<std::string> Orders::carry_out(const Order& order, std::string key_name) {
  if (order.action == Order::Action::restart) {
    const bool is_idle = co_await restarter_.restart_once_idle("the key " + key_name);
    co_return is_idle ? "restarts its smpd now." : "restarts its smpd once its jobs have ended.";
  }
  if (order.action != Order::Action::set_phrase) co_return change_settings(order);
  authenticator_.store_secret(order.value);
  co_return "";
}

std::string Orders::change_settings(const Order& order) const {
  const SettingsChange change(loop_, settings_.files(), port_);
  bool needs_restart = false;
  if (order.action == Order::Action::set) {
    needs_restart = change.set(order.setting, order.value);
  } else if (order.action == Order::Action::unset) {
    needs_restart = change.set(order.setting, std::nullopt);
  } else if (order.action == Order::Action::set_hosts) {
    change.set_hosts(parse_nodes(order.value, "the node list"));
  } else {
    throw PeerError(fmt::format("runs Tessera {}, which does not know that order.", version()));
  }
  settings_.refresh();
  return needs_restart ? "heeds that once its smpd has restarted." : "";
}

}  // namespace tessera::manager
