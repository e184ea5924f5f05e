#include "manager/mpiexec/remote_command.hpp"

#include <utility>

#include "core/log/log.hpp"
#include "manager/agent/contract.hpp"
#include "manager/io/pipes.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr std::size_t kKeptBytes = 2048;
// A process that ssh leaves in the background may hold its stderr open.
constexpr double kStderrGraceSeconds = 0.5;

void append_keeping_end(std::string& text, std::string_view more) {
  text += more;
  if (text.size() > kKeptBytes) text.erase(0, text.size() - kKeptBytes);
}

}  // namespace

RemoteCommand::RemoteCommand(EventLoop& loop, Keeper& keeper, ChildRequest request, double deadline_seconds,
                             bool needs_heartbeats, Events events)
    : loop_(loop), keeper_(keeper), events_(std::move(events)), deadline_(loop) {
  PipeEnds input = needs_heartbeats ? pipe_between_children() : pipe_to_child();
  PipeEnds output = pipe_from_child();
  PipeEnds error = pipe_from_child();
  request.standard = {input.theirs.get(), output.theirs.get(), error.theirs.get()};
  to_agent_ = needs_heartbeats ? start_heartbeat_relay(input.ours) : std::move(input.ours);
  child_ = keeper.spawn(request, [this](const tessera_exit& exit) {
    status_ = exit.status;
    fail_once_explained();
    events_.ended();
  });
  from_agent_ = std::move(output.ours);
  greeting_.emplace(loop, Handle::duplicate(from_agent_.get()));
  complaints_.emplace(loop, std::move(error.ours));
  await_announcement();
  read_complaints();
  if (deadline_seconds > 0) deadline_.start(deadline_seconds, [this] { fail(); });
}

// Returns the way into it. It ends when that is closed.
Handle RemoteCommand::start_heartbeat_relay(const Handle& to_command) {
  PipeEnds input = pipe_to_child();
  keeper_.spawn({.program = agent_program(),
                 .arguments = {agent_program(), std::string(kHeartbeatsArgument)},
                 .standard = {input.theirs.get(), to_command.get(), Handle::kNone}},
                nullptr);
  return std::move(input.ours);
}

// The agent says nothing more until it is spoken to, so the announcement is the last thing to read here.
void RemoteCommand::await_announcement() {
  greeting_->read(kKeptBytes, [this](std::string_view bytes) {
    if (bytes.empty() || is_settled_) return;
    append_keeping_end(heard_, bytes);
    if (!heard_.ends_with(kAnnouncement)) return await_announcement();
    is_settled_ = true;
    deadline_.cancel();
    greeting_.reset();
    events_.connected(std::make_unique<Link>(loop_, std::move(from_agent_), std::move(to_agent_)));
  });
}

void RemoteCommand::read_complaints() {
  complaints_->read(kKeptBytes, [this](std::string_view bytes) {
    if (bytes.empty()) {
      complaints_.reset();
      return fail_once_explained();
    }
    if (is_settled_) log::warning("{}", trim(bytes));
    append_keeping_end(complaint_, bytes);
    read_complaints();
  });
}

void RemoteCommand::fail_once_explained() {
  if (!status_ || is_settled_) return;
  if (!complaints_) return fail();
  deadline_.start(kStderrGraceSeconds, [this] { fail(); });
}

void RemoteCommand::fail() {
  is_settled_ = true;
  deadline_.cancel();
  complaints_.reset();
  if (!status_) keeper_.signal(child_, TESSERA_SIGNAL_KILL);
  events_.failed({status_, complaint_ + heard_});
}

}  // namespace tessera::manager
