#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "manager/agent/lone_programs.hpp"
#include "manager/agent/pmi_recovery.hpp"
#include "manager/agent/program.hpp"
#include "manager/agent/recorder.hpp"
#include "manager/io/event_loop.hpp"
#include "manager/io/supervisor.hpp"
#include "manager/protocol/job_messages.hpp"

namespace tessera::manager {

// What the parts of an agent share.
struct AgentContext {
  EventLoop& loop;
  ProcessSupervisor& supervisor;
  Recorder& recorder;
  LonePrograms& lone_programs;
  std::function<void(const ToController&)> tell_controller;
  // A rank has become done. It may be destroyed from the loop, but not from within this call.
  std::function<void()> rank_done;
  bool output_is_terminal = false;  // where mpiexec writes the ranks' stdout
};

// One rank's process, with its console and its PMI channel.
class Rank {
 public:
  Rank(const AgentContext& agent, std::int32_t process, std::function<void(std::string_view)> line_received);

  // A rank that cannot start is reported as one that has ended.
  void start(ChildRequest request, Environment environment, bool takes_input);
  void signal(tessera_signal signal);

  void send_line(std::string_view line);
  void set_phase(Phase phase) { phase_ = phase; }

  void give_input(std::string_view bytes);
  void output_taken(Stream stream, std::size_t count);
  // Gives up on each stream that has been silent since the last call: a process out of our reach holds it open.
  void end_silent_streams();

  bool is_running() const { return child_ != 0; }
  bool is_awaited() const { return is_running() && phase_ == Phase::running; }
  // It has ended, and so has its output.
  bool is_done() const { return !is_running() && !sources_[0].pipe && !sources_[1].pipe; }

 private:
  struct Source {
    std::optional<Pipe> pipe;
    std::size_t untaken = 0;
    bool is_reading = false;
    bool has_been_silent = false;
  };

  Source& source(Stream stream) { return sources_[stream == Stream::output ? 0 : 1]; }
  void spawn(ChildRequest request, Environment environment, bool takes_input);
  void read_output(Stream stream);
  void end_output(Stream stream);
  void read_lines();
  void hear(std::string_view line);
  void warn(std::string_view topic, std::string_view message);
  void warn_if_program_ran_alone();
  void ended(std::int32_t status, std::string cause);

  const AgentContext& agent_;
  std::int32_t process_;
  std::function<void(std::string_view)> line_received_;
  tessera_child child_ = 0;
  Phase phase_ = Phase::unstarted;
  std::array<Source, 2> sources_;
  std::optional<Pipe> input_;
  std::optional<Pipe> channel_;
  std::optional<PmiRecovery> recovery_;
  std::string unfinished_line_;
  bool has_cleared_environment_ = false;
  bool is_only_rank_ = false;
};

}  // namespace tessera::manager
