#include "mpi/services/dynamic/ports.hpp"

#include <algorithm>
#include <chrono>
#include <deque>
#include <map>
#include <sstream>

#include "mpi/base/error.hpp"
#include "mpi/engine/job/foreign_peers.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/engine/progress/task.hpp"
#include "mpi/engine/protocol/receive.hpp"
#include "mpi/engine/protocol/send.hpp"
#include "mpi/objects/lifecycle.hpp"
#include "mpi/services/dynamic/port_name.hpp"

namespace tessera::mpi {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::microseconds kFirstPollInterval{50'000};
constexpr std::chrono::microseconds kLongestPollInterval{1'000'000};
// Longer than any job, and short enough for the clock's arithmetic.
constexpr std::int64_t kLongestTimeoutSeconds = std::int64_t{1} << 31;

constexpr std::size_t kLongestConnectRequest = 4096;
constexpr Envelope kConnectRequest{context_for(kBootstrapContext, Traffic::tagged_setup), 0, 0};
constexpr std::string_view kAccept = "accept";
constexpr std::string_view kClosed = "closed";
constexpr std::string_view kConfirm = "confirm";
constexpr std::string_view kCancel = "cancel";

struct Ports {
  std::map<std::uint32_t, std::deque<OobChannel>> backlogs;  // of each open port
  std::uint32_t last_port = 0;
  std::uint32_t last_attempt = 0;
  Ref<Request> accept_loop;
};

// Never destroyed, for a program may call MPI from its own exit handlers.
Ports& ports() {
  static auto* const instance = new Ports;
  return *instance;
}

// The two directions differ, since one thread may connect to another's port.
OobChannel channel_for(ProcessName other, std::string_view attempt, bool is_client) {
  const OobChannel up = OobChannel::bootstrap(other, fmt::format("connect {}", attempt));
  const OobChannel down = OobChannel::bootstrap(other, fmt::format("accept {}", attempt));
  return is_client ? OobChannel{other, up.to, down.from} : OobChannel{other, down.to, up.from};
}

// If it fails, the peer is lost, which whoever waits for an answer finds out from loss_of().
Task send_text(Ref<Peer> peer, Envelope envelope, std::string text) {
  Send sending(*peer, envelope, Buffer::contiguous(text.data(), text.size()), SendMode::out_of_band);
  co_await sending;
}

void send_word(const OobChannel& channel, std::string_view word) {
  detach(send_text(peer_named(channel.process), channel.to, std::string(word)).request());
}

// The text is "PORT ATTEMPT PROCESS ADDRESS". Any other has no sender to answer, and is dropped.
void on_connect_request(const std::string& text) {
  std::uint32_t number = 0;
  std::string attempt;
  std::uint64_t client = 0;
  std::string address;
  std::istringstream fields(text);
  fields.imbue(std::locale::classic());
  if (!(fields >> number >> attempt >> client >> address)) return;
  const ProcessName name{client};
  if (job_id_of(name) == job().id && rank_of(name) >= job().size) return;

  learn_address(name, address);
  const OobChannel channel = channel_for(name, attempt, false);
  const auto port = ports().backlogs.find(number);
  if (port == ports().backlogs.end()) return send_word(channel, kClosed);
  port->second.push_back(channel);
}

// It outlives a request that is too long, or whose sender is lost halfway.
Task run_accept_loop() {
  std::string text(kLongestConnectRequest, '\0');
  for (;;) {
    Receive request(kConnectRequest, Buffer::contiguous(text.data(), text.size()));
    const Status status = co_await request.settled();
    if (!request.has_failed()) {
      on_connect_request(text.substr(0, status.bytes));
    } else if (status.source == kAnySource) {
      co_return;  // The engine has stopped.
    }
  }
}

void close_numbered(std::uint32_t number) {
  const auto port = ports().backlogs.extract(number);
  for (const OobChannel& client : port.mapped()) send_word(client, kClosed);
}

void close_all() {
  make_progress();
  while (!ports().backlogs.empty()) close_numbered(ports().backlogs.begin()->first);
  ports().accept_loop = nullptr;
}

std::uint32_t own_open_port(std::string_view name) {
  const PortName port = PortName::parse(name);
  if (port.owner != job().self()) fail(ErrorClass::port, "the port was opened by another process");
  if (!ports().backlogs.contains(port.number)) fail(ErrorClass::port, "the port has been closed");
  return port.number;
}

// Gives the reason if it stops short. What arrived before the reason arose still counts. Even without a limit the wait
// is timed, which tells the deadlock detector that something outside the job may end it.
template <class Predicate>
std::optional<std::string> wait_within(const WaitLimit& limit, Clock::time_point start, const Predicate& predicate) {
  const Clock::time_point deadline =
      start + std::chrono::seconds(limit.seconds > 0 ? std::min(limit.seconds, kLongestTimeoutSeconds)
                                                     : kLongestTimeoutSeconds);
  for (auto interval = kFirstPollInterval;; interval = std::min(2 * interval, kLongestPollInterval)) {
    const Clock::time_point now = Clock::now();
    std::optional<std::string> reason = limit.early_end ? limit.early_end() : std::nullopt;
    if (!reason && now >= deadline) reason = limit.timeout_message;
    if (test_for(predicate)) return std::nullopt;
    if (reason) return reason;

    // An unrelated message starts the sleep anew, so even a plain timeout sleeps in steps.
    const Clock::time_point next = std::min<Clock::time_point>(deadline, now + interval);
    wait_until([&] { return predicate() || Clock::now() >= next; },
               {.recheck_us = std::chrono::ceil<std::chrono::microseconds>(next - now).count()});
  }
}

std::optional<std::string> wait_for_word(const OobChannel& channel, const WaitLimit& limit) {
  return wait_within(limit, Clock::now(), [&] { return peek_message(channel.from).has_value(); });
}

// False if the client has given up, or has gone.
bool complete_handshake(const OobChannel& client) {
  const Ref<Peer> held = peer_named(client.process);
  if (!peek_message(client.from)) send_word(client, kAccept);
  return !wait_for_word(client, {.early_end = [&] { return loss_of(client.process); }}) && client.receive() == kConfirm;
}

}  // namespace

std::string open_port() {
  const PortName port{job().self(), ++ports().last_port, public_address()};
  std::string name = port.text();
  ports().backlogs[port.number];
  if (!ports().accept_loop) {
    ports().accept_loop = run_accept_loop().request();
    at_finalize(close_all);
  }
  return name;
}

void close_port(std::string_view name) { close_numbered(own_open_port(name)); }

TemporaryPort::~TemporaryPort() { close_port(name_); }

OobChannel accept_on_port(std::string_view name, const WaitLimit& limit) {
  const std::uint32_t number = own_open_port(name);
  const auto is_ready = [number] {
    const auto port = ports().backlogs.find(number);
    return port == ports().backlogs.end() || !port->second.empty();
  };
  for (const Clock::time_point start = Clock::now();;) {
    if (const auto reason = wait_within(limit, start, is_ready)) throw Error(ErrorClass::port, *reason);
    std::deque<OobChannel>& backlog = ports().backlogs[own_open_port(name)];
    const OobChannel client = backlog.front();
    backlog.pop_front();
    if (complete_handshake(client)) return client;
  }
}

OobChannel request_connection(std::string_view name, const WaitLimit& limit) {
  const PortName port = PortName::parse(name);
  learn_address(port.owner, port.address);
  const Ref<Peer> server = peer_named(port.owner);
  const auto self = static_cast<std::uint64_t>(job().self());
  const std::string attempt = fmt::format("{}.{}", self, ++ports().last_attempt);
  const OobChannel channel = channel_for(port.owner, attempt, true);
  const std::string request = fmt::format("{} {} {} {}", port.number, attempt, self, public_address());
  detach(send_text(server, kConnectRequest, request).request());

  WaitLimit or_loss = limit;
  or_loss.early_end = [&]() -> std::optional<std::string> {
    if (const auto loss = loss_of(port.owner)) {
      return fmt::format("the process that opened the port has ended, or cannot be reached: {}", *loss);
    }
    return limit.early_end ? limit.early_end() : std::nullopt;
  };
  if (const std::optional<std::string> reason = wait_for_word(channel, or_loss)) {
    send_word(channel, kCancel);
    throw Error(ErrorClass::port, *reason);
  }
  if (channel.receive() != kAccept) fail(ErrorClass::port, "the port has been closed");
  send_word(channel, kConfirm);
  return channel;
}

}  // namespace tessera::mpi
