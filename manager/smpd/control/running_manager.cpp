#include "manager/smpd/control/running_manager.hpp"

#include <fmt/format.h>

#include <utility>

#include "manager/cluster/client.hpp"
#include "manager/cluster/job_endpoint.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/os/system.hpp"
#include "manager/smpd/admin/messages.hpp"
#include "support/os/installation.hpp"

namespace tessera::manager {
namespace {

using namespace service;

constexpr int kStopSeconds = 15;

// A JobList of any release, with each job left encoded.
struct AnyJobList {
  static constexpr Type kType = kJobList;
  std::vector<std::string> jobs;
};

}  // namespace

RunningManager::RunningManager(EventLoop& loop, const Settings& settings, std::string endpoint)
    : loop_(loop),
      endpoint_(std::move(endpoint)),
      timeout_(seconds_in(settings, "smpd.connect_timeout")),
      release_(version()) {}

void RunningManager::converse(Task<> conversation) {
  try {
    run_to_end(loop_, std::move(conversation));
  } catch (const std::exception& fault) {
    throw std::runtime_error(fmt::format("this machine's smpd, on node {}, {}", host_name(), fault_of(fault)));
  }
  channel_.reset();
}

// A manager states its release before it refuses another, so the second greeting is one that it accepts. False if
// none runs that we may trust.
Task<bool> RunningManager::open() {
  for (int greeting = 0; greeting < 2; ++greeting) {
    std::optional<LocalConnection> connection = connect_locally(endpoint_);
    if (!connection || !(connection->peer.administrator || connection->peer.same_as_ours)) co_return false;
    channel_ = std::make_unique<Channel>(loop_, stream_over(loop_, std::move(connection->stream)));
    channel_->expect_answers();
    channel_->set_deadline(timeout_, "when greeted");
    const Hello ours{release_, ""};
    co_await channel_->send(framed(ours));
    const Frame theirs = co_await channel_->receive();
    release_ = as<Hello>(theirs).release;
    if (release_ == ours.release) break;
  }
  channel_->set_deadline((kDirectoryTimeoutFactor + 1) * timeout_, "when looking your name up");
  const Frame welcome = co_await channel_->receive();
  body_of(welcome, kWelcome);
  co_return true;
}

Task<std::uint8_t> RunningManager::ask(std::uint8_t request) {
  channel_->set_deadline(kStopSeconds, "when asked to stop");
  co_await channel_->send(framed(Type{request}));
  const Frame answer = co_await channel_->receive();
  if (answer.type != kBusy) body_of(answer, kDone);
  co_return answer.type;
}

Task<> RunningManager::await_exit() {
  channel_->set_deadline(kStopSeconds, "while stopping");
  try {
    co_await channel_->receive();
  } catch (const PeerError&) {
    if (channel_->timed_out()) throw;
  }
}

Task<> RunningManager::ask_to_stop() {
  const bool runs = co_await open();
  if (!runs) co_return;
  co_await ask(kStop);
  co_await await_exit();
}

Task<> RunningManager::ask_unless_busy(std::uint8_t request, State& state) {
  const bool runs = co_await open();
  if (!runs) co_return;
  const bool stops = request == kStopIfIdle;
  // Release 0.1 knows neither request. Nor does it count a job that runs elsewhere, whose mpiexec is here.
  if (release_.starts_with("0.1.")) {
    co_await channel_->send(framed(kListJobs));
    const Frame list = co_await channel_->receive();
    if (!as<AnyJobList>(list).jobs.empty() || !local_endpoints(kJobEndpointPrefix).empty())
      state = State::busy_and_cannot_restart;
    if (state == State::idle && stops) co_await ask_to_stop();
    co_return;
  }
  const std::uint8_t answer = co_await ask(request);
  if (answer == kBusy) state = State::busy;
  if (answer == kDone && stops) co_await await_exit();
}

void RunningManager::stop() { converse(ask_to_stop()); }

RunningManager::State RunningManager::stop_if_idle() {
  State state = State::idle;
  converse(ask_unless_busy(kStopIfIdle, state));
  return state;
}

RunningManager::State RunningManager::restart_once_idle() {
  State state = State::idle;
  converse(ask_unless_busy(kRestartOnceIdle, state));
  return state;
}

}  // namespace tessera::manager
