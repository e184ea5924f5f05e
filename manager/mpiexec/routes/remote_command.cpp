#include "manager/mpiexec/routes/remote_command.hpp"

#include <utility>

#include "core/log/log.hpp"
#include "manager/cluster/agent_stream.hpp"
#include "manager/io/pipes.hpp"
#include "manager/protocol/agent_contract.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr std::size_t kKeptBytes = 2048;
// A process that ssh leaves in the background may hold its stderr open.
constexpr double kStderrGraceSeconds = 0.5;
// As long as an outage may last, with TCP's next retransmission.
constexpr int kGreetingSeconds = 30;

void append_keeping_end(std::string& text, std::string_view more) {
  text += more;
  if (text.size() > kKeptBytes) text.erase(0, text.size() - kKeptBytes);
}

}  // namespace

RemoteCommand::RemoteCommand(EventLoop& loop, ProcessSupervisor& supervisor, ChildRequest request)
    : loop_(loop), supervisor_(supervisor) {
  PipeEnds input = pipe_between_children();
  PipeEnds output = pipe_from_child();
  PipeEnds error = pipe_from_child();
  request.standard = {input.theirs.get(), output.theirs.get(), error.theirs.get()};
  to_agent_ = start_heartbeat_relay(input.ours);
  child_ = supervisor.spawn(request, [this](const tessera_exit& exit) {
    status_ = exit.status;
    changed_.notify();
  });
  from_agent_ = std::move(output.ours);
  errors_ = stream_over(loop, std::move(error.ours));
}

Task<std::unique_ptr<Link>> RemoteCommand::connect(Streams& streams, std::optional<Munge> munge,
                                                   double deadline_seconds) {
  spawn(loop_, read_announcement());
  spawn(loop_, read_errors());
  const auto is_decided = [this] { return is_announced_ || status_.has_value(); };
  if (deadline_seconds > 0) {
    co_await changed_.wait_for(deadline_seconds, is_decided);
  } else {
    co_await changed_.wait(is_decided);
  }
  if (is_announced_) co_return co_await greet_agent(streams, std::move(munge));

  if (status_) {
    co_await changed_.wait_for(kStderrGraceSeconds, [this] { return errors_have_ended_; });
  } else {
    supervisor_.signal(child_, TESSERA_SIGNAL_KILL);
  }
  errors_->close();
  co_return nullptr;
}

Task<std::unique_ptr<Link>> RemoteCommand::greet_agent(Streams& streams, std::optional<Munge> munge) {
  const auto pipes = std::make_shared<Channel>(loop_, stream_over(loop_, std::move(from_agent_), std::move(to_agent_)));
  pipes->set_deadline(kGreetingSeconds, "when greeted");
  try {
    std::unique_ptr<FrameStream> frames = co_await open_agent_stream(streams, pipes, std::move(munge));
    co_return std::make_unique<Link>(loop_, std::move(frames));
  } catch (const ConnectionError&) {
    agent_fault_ = "has lost its agent at the start.\n  Is Tessera's version the same on every node?";
  } catch (const std::runtime_error& fault) {
    agent_fault_ = fault_of(fault);
  }
  co_return nullptr;
}

Task<> RemoteCommand::wait_for_exit(double most_seconds) {
  co_await changed_.wait_for(most_seconds, [this] { return status_.has_value(); });
}

// Returns the relay's stdin. Closing that ends the relay.
Handle RemoteCommand::start_heartbeat_relay(const Handle& to_command) {
  PipeEnds input = pipe_to_child();
  supervisor_.spawn({.program = agent_program(),
                     .arguments = {agent_program(), std::string(kHeartbeatsArgument)},
                     .standard = {input.theirs.get(), to_command.get(), Handle::kNone}},
                    nullptr);
  return std::move(input.ours);
}

// The agent says nothing more until it is spoken to, so the announcement is the last thing to read here.
Task<> RemoteCommand::read_announcement() {
  const std::unique_ptr<ByteStream> greeting = stream_over(loop_, Handle::duplicate(from_agent_.get()));
  while (!greeting_text_.ends_with(kAnnouncement)) {
    const std::string bytes = co_await read_available(*greeting);
    if (bytes.empty()) co_return;
    append_keeping_end(greeting_text_, bytes);
  }
  is_announced_ = true;
  changed_.notify();
}

Task<> RemoteCommand::read_errors() {
  for (;;) {
    const std::string bytes = co_await read_available(*errors_);
    if (bytes.empty()) break;
    if (is_announced_) log::warning("{}", trim(bytes));
    append_keeping_end(error_text_, bytes);
  }
  errors_->close();
  errors_have_ended_ = true;
  changed_.notify();
}

}  // namespace tessera::manager
