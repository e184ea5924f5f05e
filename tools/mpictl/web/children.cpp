#include "tools/mpictl/web/children.hpp"

#include <fmt/format.h>

#include "manager/io/pipes.hpp"
#include "manager/os/system.hpp"
#include "support/os/installation.hpp"

namespace tessera::mpictl::console {
namespace {

using namespace manager;

constexpr int kMaxChildren = 16;
constexpr std::size_t kMaxChildOutput = std::size_t{64} << 20;
constexpr std::size_t kPipeBytes = std::size_t{64} << 10;
constexpr int kPollSeconds = 60;
constexpr std::chrono::seconds kPollLife{1};
// After a child has ended, for a pipe that a descendant may hold open.
constexpr double kLastWordsSeconds = 2;

// All that comes from a pipe, up to the limit.
class Collector {
 public:
  Collector(EventLoop& loop, Handle handle, Condition& changed) : pipe_(loop, std::move(handle)), changed_(changed) {
    read();
  }

  bool is_full() const { return text.size() > kMaxChildOutput; }

  std::string text;
  bool has_ended = false;

 private:
  void read() {
    pipe_.read(kPipeBytes, [this](std::string_view bytes) {
      text += bytes;
      has_ended = bytes.empty() || is_full();
      has_ended ? changed_.notify() : read();
    });
  }

  Pipe pipe_;
  Condition& changed_;
};

struct Ending {
  std::optional<int> status;
  Condition changed;
};

Task<Outcome> run_child(EventLoop& loop, ProcessSupervisor& supervisor, std::vector<std::string> words,
                        Children::Mode mode, int seconds) {
  const auto ending = std::make_shared<Ending>();
  PipeEnds output_pipe = pipe_from_child();
  PipeEnds error_pipe = pipe_from_child();
  const Handle no_input = empty_input();
  const Handle& for_errors = mode == Children::Mode::joined ? output_pipe.theirs : error_pipe.theirs;
  const ChildRequest request{
      .program = fmt::format("{}/bin/{}{}", installation_prefix(), words.front(), kOnWindows ? ".exe" : ""),
      .arguments = words,
      .standard = {no_input.get(), output_pipe.theirs.get(), for_errors.get()},
      .flags = TESSERA_SPAWN_ISOLATED | (mode == Children::Mode::detached ? TESSERA_SPAWN_DETACHED : 0)};
  const tessera_child child = supervisor.spawn(request, [ending](const tessera_exit& exit) {
    ending->status = exit.status;
    ending->changed.notify();
  });
  output_pipe.theirs = {};
  error_pipe.theirs = {};

  Collector output(loop, std::move(output_pipe.ours), ending->changed);
  Collector errors(loop, std::move(error_pipe.ours), ending->changed);
  const auto is_full = [&] { return output.is_full() || errors.is_full(); };
  co_await ending->changed.wait_for(seconds, [&] { return ending->status || is_full(); });
  if (ending->status) {
    co_await ending->changed.wait_for(kLastWordsSeconds, [&] { return output.has_ended && errors.has_ended; });
  } else {
    supervisor.signal(child, TESSERA_SIGNAL_KILL);
  }
  if (is_full()) throw std::runtime_error(fmt::format("it printed more than {} MiB", kMaxChildOutput >> 20));
  if (!ending->status) throw std::runtime_error(fmt::format("it did not end within {} s", seconds));
  co_return Outcome{*ending->status, std::move(output.text), std::move(errors.text)};
}

}  // namespace

Children::Children(EventLoop& loop, Settings& settings)
    : loop_(loop), supervisor_(*new ProcessSupervisor(loop, settings)) {}

Task<Outcome> Children::run(std::vector<std::string> words, Mode mode, int seconds) {
  Outcome outcome;
  ++running_;
  try {
    if (running_ > kMaxChildren) throw std::runtime_error(fmt::format("{} commands are running already", kMaxChildren));
    outcome = co_await run_child(loop_, supervisor_, words, mode, seconds);
  } catch (const std::exception& fault) {
    outcome.status = 1;
    (mode == Mode::joined ? outcome.output : outcome.errors) =
        fmt::format("The console could not run {}: {}.", words.front(), fault.what());
  }
  --running_;
  co_return outcome;
}

Task<Outcome> Children::poll(std::vector<std::string> words) {
  std::shared_ptr<SharedRun> shared = polls_[words];
  if (!shared || (shared->outcome && std::chrono::steady_clock::now() > shared->stale_at)) {
    shared = polls_[words] = std::make_shared<SharedRun>();
    Outcome outcome = co_await run(words, Mode::apart, kPollSeconds);
    shared->outcome = std::move(outcome);
    shared->stale_at = std::chrono::steady_clock::now() + kPollLife;
    shared->ended.notify();
  }
  const SharedRun& awaited = *shared;
  co_await shared->ended.wait([&awaited] { return awaited.outcome.has_value(); });
  co_return *shared->outcome;
}

}  // namespace tessera::mpictl::console
