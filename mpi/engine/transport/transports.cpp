#include "mpi/engine/transport/transports.hpp"

#include "core/log/log.hpp"
#include "core/plugin/plugins.hpp"
#include "mpi/base/error.hpp"
#include "mpi/base/stable_hash.hpp"
#include "support/text.hpp"

namespace tessera::mpi {
namespace {

tessera_peer* identify_sender(void* context, tessera_process name) noexcept {
  Transport& transport = *static_cast<Transport*>(context);
  transport.is_in_use = true;
  return transport.receivers_events.identify(transport.receivers_events.context, name);
}

// Empty if the endpoint address has none for that transport.
std::string part_of(const std::string& address, const std::string& transport) {
  for (const std::string& entry : split(address, ';')) {
    if (entry.starts_with(transport + ':')) return entry.substr(transport.size() + 1);
  }
  return {};
}

const char* address_for(Transports::Audience audience, const Transport& transport) {
  if (audience == Transports::Audience::any_job && transport.calls.public_address != nullptr) {
    tessera_error error{};
    if (const char* address = transport.calls.public_address(transport.endpoint, &error)) return address;
    log::warning("jobs on other nodes may not reach this process: {}", std::string_view(error.message));
  }
  return transport.calls.address(transport.endpoint);
}

}  // namespace

void Transports::open(const tessera_plugin& plugin, const tessera_host* host, tessera_transport_setup setup,
                      bool is_needed) {
  auto transport = std::make_unique<Transport>();
  transport->calls = full_table<tessera_transport>(plugin);
  transport->tag = stable_hash(plugin.name);
  transport->events = transport->receivers_events = *setup.events;
  transport->events.context = transport.get();
  transport->events.identify = identify_sender;
  transport->is_in_use = is_needed;
  setup.events = &transport->events;
  tessera_error error{};
  transport->endpoint = transport->calls.open(host, &setup, &error);
  if (transport->endpoint == nullptr) {
    fail(ErrorClass::other, "the transport \"{}\" cannot start: {}", plugin.name, std::string_view(error.message));
  }
  open_.push_back(std::move(transport));
  first_ = open_.front().get();
}

void Transports::close() {
  for (const auto& transport : open_) transport->calls.close(transport->endpoint);
  *this = {};
}

std::string Transports::address(Audience audience) const {
  std::vector<std::string> entries;
  entries.reserve(open_.size());
  for (const auto& transport : open_) {
    entries.push_back(fmt::format("{}:{}", transport->calls.plugin.name, address_for(audience, *transport)));
  }
  return join(entries, ";");
}

LinkHandle Transports::connect(ProcessName name, const std::string& address) {
  std::vector<std::string> tried;
  std::string refusal;
  for (const auto& transport : open_) {
    const tessera_transport& calls = transport->calls;
    const std::string part = part_of(address, tried.emplace_back(calls.plugin.name));
    if (part.empty() || calls.reaches(transport->endpoint, part.c_str()) == 0) continue;

    LinkHandle made{transport.get()};
    tessera_error error{};
    made.link =
        calls.connect(transport->endpoint, static_cast<tessera_process>(name), part.c_str(), &made.limits, &error);
    if (made.link != nullptr) {
      transport->is_in_use = true;
      if (calls.get == nullptr) made.limits.capabilities &= ~TESSERA_LINK_GET;
      if (calls.put == nullptr) made.limits.capabilities &= ~TESSERA_LINK_PUT;
      return made;
    }
    if (refusal.empty()) refusal = error.message;
  }
  if (!refusal.empty()) throw Error(ErrorClass::other, refusal);
  fail(ErrorClass::other,
       "none of the chosen transports ({}) leads there.\n  Between nodes, the setting \"transport\" needs one that "
       "crosses the network.",
       join(tried, ", "));
}

bool Transports::still_reaches(const Transport& transport, const std::string& address) {
  return transport.calls.reaches(transport.endpoint, part_of(address, transport.calls.plugin.name).c_str()) != 0;
}

bool Transports::disconnect(ProcessName name) {
  bool have_all = true;
  for (const auto& transport : open_) {
    if (transport->calls.disconnect != nullptr) {
      transport->calls.disconnect(transport->endpoint, static_cast<tessera_process>(name));
    } else if (transport->is_in_use) {
      have_all = false;
    }
  }
  return have_all;
}

bool Transports::poll_others(Effort effort) {
  const bool is_turn = effort == Effort::thorough || polls_ % kOthersTurn == 0;
  bool found = false;
  for (std::size_t i = 1; i < open_.size(); ++i) {
    Transport& other = *open_[i];
    const bool is_due = &other == busy_other_ || (other.is_in_use ? is_turn : polls_ % kUnusedTurn == 0);
    if (is_due && other.poll()) {
      busy_other_ = &other;
      found = true;
    }
  }
  return found;
}

bool Transports::arm(WaitSet& wait_set) {
  bool is_idle = true;
  for (const auto& transport : open_) {
    tessera_wait wait{.handle = -1, .timeout_ms = -1};
    if (transport->calls.arm(transport->endpoint, &wait) == 0) is_idle = false;
    if (wait.handle != -1) wait_set.handles.push_back(wait.handle);
    if (wait.timeout_ms >= 0) wait_set.shorten(std::int64_t{wait.timeout_ms} * 1000);
  }
  return is_idle;
}

// Any of them may have been the one to end the sleep, so the next poll is everyone's turn.
void Transports::disarm() {
  for (const auto& transport : open_) transport->calls.disarm(transport->endpoint);
  polls_ = kUnusedTurn - 1;
}

const Transport* Transports::sharer() const {
  for (const auto& transport : open_) {
    if (transport->calls.share != nullptr) return transport.get();
  }
  return nullptr;
}

const Transport* Transports::rdma_transport() const {
  for (const auto& transport : open_) {
    if (transport->calls.register_memory != nullptr && transport->calls.share == nullptr) return transport.get();
  }
  return nullptr;
}

}  // namespace tessera::mpi
