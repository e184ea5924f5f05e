#include "manager/mpiexec/command_route.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <utility>

#include "core/log/log.hpp"
#include "manager/agent/program.hpp"
#include "manager/io/pipes.hpp"
#include "manager/io/system.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr double kWindDownSeconds = 2;
constexpr std::size_t kHandlesPerHost = 4;

}  // namespace

CommandRoute::CommandRoute(const RouteContext& context, const char* usual_program, double deadline_seconds)
    : context_(context),
      program_(context.options.route_program.empty() ? usual_program : context.options.route_program),
      deadline_seconds_(deadline_seconds),
      wind_down_(context.loop) {}

void CommandRoute::start_agents(JobSummary /*job*/, std::vector<NodeShare> shares,
                                std::function<void(std::vector<AgentLink>)> done) {
  allow_handles((commands_.size() + shares.size()) * kHandlesPerHost + kSpareHandles);
  shares_ = std::move(shares);
  links_ = std::vector<AgentLink>(shares_.size());
  started_ = std::move(done);
  under_way_ = 1;
  for (std::size_t index = 0; index < shares_.size(); ++index) {
    if (!is_this_machine(shares_[index].host)) start_agent(index, false);
  }
  settle_one();
}

void CommandRoute::start_agent(std::size_t index, bool may_ask) {
  RemoteCommand::Events events{
      .connected =
          [this, index](std::unique_ptr<Link> link) {
            links_[index] = {.link = std::move(link), .windows = kOnWindows};
            settle_one();
          },
      .failed = [this, index, may_ask](const RemoteCommand::Failure& failure) { failed(index, may_ask, failure); },
      .ended = [this] { check_wound_down(); }};
  try {
    ChildRequest request{.program = find_own_program(program_),
                         .arguments = arguments(shares_[index].host, may_ask),
                         .environment = environment(),
                         .flags = may_ask ? TESSERA_SPAWN_INTERACTIVE : 0};
    request.arguments.insert(request.arguments.begin(), program_);
    log::info("running {}", join(request.arguments, " "));
    commands_.emplace_back(context_.loop, context_.keeper, std::move(request), may_ask ? 0 : deadline_seconds_,
                           needs_heartbeats(), std::move(events));
    ++under_way_;
  } catch (const std::runtime_error& error) {
    links_[index].error =
        fmt::format("cannot run {} to reach node {}: {}", program_, shares_[index].host, error.what());
  }
}

void CommandRoute::failed(std::size_t index, bool has_asked, const RemoteCommand::Failure& failure) {
  const std::string& host = shares_[index].host;
  std::string& error = links_[index].error;
  error = failure.status
              ? explain(host, failure)
              : fmt::format("node {}: {} did not start the agent within {} s.", host, program_, deadline_seconds_);
  for (const std::string& line : split(failure.complaint, '\n')) error += "\n  " + line;
  if (!has_asked && should_ask(failure)) askers_.push_back(index);
  settle_one();
}

void CommandRoute::settle_one() {
  if (--under_way_ > 0) return;
  for (; under_way_ == 0 && !askers_.empty(); askers_.pop_front()) start_agent(askers_.front(), true);
  if (under_way_ == 0) std::exchange(started_, nullptr)(std::move(links_));
}

void CommandRoute::wind_down(std::function<void()> done) {
  askers_.clear();
  wound_down_ = std::move(done);
  wind_down_.start(under_way_ > 0 ? 0 : kWindDownSeconds, wound_down_);
  check_wound_down();
}

void CommandRoute::check_wound_down() {
  if (wound_down_ && std::ranges::all_of(commands_, &RemoteCommand::has_ended)) std::exchange(wound_down_, nullptr)();
}

}  // namespace tessera::manager
