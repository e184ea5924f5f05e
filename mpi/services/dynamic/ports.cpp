#include "mpi/services/dynamic/ports.hpp"

#include <chrono>
#include <deque>
#include <map>

#include "mpi/base/error.hpp"
#include "mpi/engine/job/foreign_peers.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/engine/progress/task.hpp"
#include "mpi/engine/protocol/peer.hpp"
#include "mpi/engine/protocol/receive.hpp"
#include "mpi/engine/protocol/send.hpp"
#include "mpi/objects/lifecycle.hpp"
#include "mpi/services/dynamic/port_name.hpp"
#include "support/text.hpp"

namespace tessera::mpi {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::microseconds kTimeBetweenChecks{100'000};
constexpr std::size_t kLongestKnock = 4096;
constexpr Envelope kKnock{context_for(kBootstrapContext, Traffic::tagged_setup), 0, 0};

constexpr std::string_view kWelcome = "welcome";
constexpr std::string_view kClosed = "closed";
constexpr std::string_view kEnter = "enter";
constexpr std::string_view kLeave = "leave";

struct Ports {
  std::map<std::uint32_t, std::deque<Line>> callers;  // of each open port
  std::uint32_t last_port = 0;
  std::uint32_t last_call = 0;
  Ref<Request> doorman;
};

// Never destroyed, for a program may call MPI from its own exit handlers.
Ports& ports() {
  static auto* const instance = new Ports;
  return *instance;
}

// The two directions differ, since one thread may call another's port.
Line line_for_call(ProcessName other, std::string_view call, bool is_caller) {
  const Line up = Line::bootstrap(other, fmt::format("call {}", call));
  const Line down = Line::bootstrap(other, fmt::format("answer {}", call));
  return is_caller ? Line{other, up.to, down.from} : Line{other, down.to, up.from};
}

Task post(ProcessName process, Envelope envelope, std::string text) {
  Send note(peer_named(process), envelope, Buffer::contiguous(text.data(), text.size()), SendMode::out_of_band);
  co_await note;
}

void post(const Line& line, std::string_view word) { detach(post(line.process, line.to, std::string(word)).request()); }

// A knock is "PORT CALL PROCESS CARD".
void hear_knock(std::string_view knock) {
  const std::vector<std::string> fields = split(knock, ' ');
  const ProcessName caller{std::stoull(fields.at(2))};
  learn_address(caller, fields.at(3));
  const Line line = line_for_call(caller, fields[1], false);
  const auto port = ports().callers.find(static_cast<std::uint32_t>(std::stoul(fields[0])));
  if (port == ports().callers.end()) return post(line, kClosed);
  port->second.push_back(line);
}

Task keep_door() {
  std::string text(kLongestKnock, '\0');
  for (;;) {
    Receive knock(kKnock, Buffer::contiguous(text.data(), text.size()));
    const Status status = co_await knock;
    hear_knock(std::string_view(text).substr(0, status.bytes));
  }
}

void close_numbered(std::uint32_t number) {
  const auto port = ports().callers.extract(number);
  for (const Line& caller : port.mapped()) post(caller, kClosed);
}

void close_all() {
  make_progress();
  while (!ports().callers.empty()) close_numbered(ports().callers.begin()->first);
  ports().doorman = nullptr;
}

std::uint32_t own_open_port(std::string_view name) {
  const PortName port = PortName::parse(name);
  if (port.owner != job().self()) fail(ErrorClass::port, "the port was opened by another process");
  if (!ports().callers.contains(port.number)) fail(ErrorClass::port, "the port has been closed");
  return port.number;
}

// Gives the reason if it stops short. What arrived before the reason arose still counts.
template <class Predicate>
std::optional<std::string> wait_impatiently(const Predicate& predicate, const Impatience& impatience) {
  for (;;) {
    std::optional<std::string> reason = impatience();
    if (test_for(predicate)) return std::nullopt;
    if (reason) return reason;
    const Clock::time_point next_check = Clock::now() + kTimeBetweenChecks;
    wait_until([&] { return predicate() || Clock::now() >= next_check; }, {.recheck_us = kTimeBetweenChecks.count()});
  }
}

std::optional<std::string> wait_for_word(const Line& line, const Impatience& impatience) {
  return wait_impatiently([&] { return peek_message(line.from).has_value(); }, impatience);
}

bool admit(const Line& caller) {
  if (!peek_message(caller.from)) post(caller, kWelcome);
  return !wait_for_word(caller, [&] { return loss_of(caller.process); }) && caller.hear() == kEnter;
}

}  // namespace

std::string open_port() {
  const PortName port{job().self(), ++ports().last_port, public_address()};
  std::string name = port.text();
  ports().callers[port.number];
  if (!ports().doorman) {
    ports().doorman = keep_door().request();
    at_finalize(close_all);
  }
  return name;
}

void close_port(std::string_view name) { close_numbered(own_open_port(name)); }

TemporaryPort::~TemporaryPort() { close_port(name_); }

Impatience impatience_after(std::int64_t seconds, std::string complaint) {
  return [seconds, complaint = std::move(complaint), start = Clock::now()]() -> std::optional<std::string> {
    const auto waited = std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - start);
    return seconds > 0 && waited.count() >= seconds ? std::optional(complaint) : std::nullopt;
  };
}

Line answer_port(std::string_view name, const Impatience& impatience) {
  const std::uint32_t number = own_open_port(name);
  const auto has_news = [number] {
    const auto port = ports().callers.find(number);
    return port == ports().callers.end() || !port->second.empty();
  };
  for (;;) {
    if (const auto reason = wait_impatiently(has_news, impatience)) throw Error(ErrorClass::port, *reason);
    std::deque<Line>& callers = ports().callers[own_open_port(name)];
    const Line caller = callers.front();
    callers.pop_front();
    if (admit(caller)) return caller;
  }
}

Line call_port(std::string_view name, const Impatience& impatience) {
  const PortName port = PortName::parse(name);
  learn_address(port.owner, port.card);
  const auto self = static_cast<std::uint64_t>(job().self());
  const std::string call = fmt::format("{}.{}", self, ++ports().last_call);
  const Line line = line_for_call(port.owner, call, true);
  detach(post(port.owner, kKnock, fmt::format("{} {} {} {}", port.number, call, self, public_address())).request());

  const std::optional<std::string> reason = wait_for_word(line, [&]() -> std::optional<std::string> {
    if (const auto loss = loss_of(port.owner)) {
      return fmt::format("the process that opened the port has ended, or cannot be reached: {}", *loss);
    }
    return impatience();
  });
  if (reason) {
    post(line, kLeave);
    throw Error(ErrorClass::port, *reason);
  }
  if (line.hear() != kWelcome) fail(ErrorClass::port, "the port has been closed");
  post(line, kEnter);
  return line;
}

}  // namespace tessera::mpi
