#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "manager/os/drives.hpp"
#include "manager/os/process_limits.hpp"
#include "manager/os/terminal.hpp"
#include "manager/protocol/binding_policy.hpp"
#include "manager/protocol/frame.hpp"
#include "manager/protocol/profile_messages.hpp"
#include "support/os/environment.hpp"

// What a job's controller and its agents say to each other.
//
// A job is one or more worlds: the ranks that mpiexec starts, and those of each spawn. A world is prepared on all its
// nodes before it starts on any. A rank is named by its process number, which counts through the worlds.
//
// Messages and the two variants grow only at their ends. Any other change needs a new kJobProtocol.
namespace tessera::manager {

constexpr std::int32_t kJobProtocol = 3;

// An agent reads no more of a rank's stream while this much of it has not been taken.
constexpr std::size_t kOutputWindow = std::size_t{64} << 10;

struct Command {
  std::string program;  // as typed
  std::vector<std::string> arguments;
  std::string folder;
  bool folder_was_asked_for = false;  // otherwise it is mpiexec's own
  std::vector<std::string> search_path;
  bool passes_all = true;  // of the Prepare's environment; otherwise only the names below
  std::vector<std::string> passed_names;
  std::vector<Variable> given;  // by flags; these win
  std::vector<std::string> held_back;

  // Settings hold for the whole job, whatever else is held back.
  bool passes(const std::string& name) const;
};

struct Entry {
  std::string key;
  std::string value;
};

struct LocalRank {
  std::int32_t rank = 0;
  std::int32_t section = 0;
  std::int32_t command = 0;  // among those of the Prepare
  bool takes_input = false;
};

struct Prepare {
  std::int32_t protocol = kJobProtocol;
  std::int32_t world = 0;
  std::string name;
  std::int32_t size = 0;
  std::int32_t first_process = 0;
  std::int32_t universe_size = 0;
  std::vector<Entry> entries;  // to be had from the start
  std::vector<Command> commands;
  BindingPolicy binding;
  std::int32_t priority = 0;
  bool from_windows = false;
  bool has_mixed_systems = false;

  std::vector<LocalRank> ranks;
  std::string node_name;
  std::string node_addresses;
  bool is_controllers_machine = false;
  std::vector<Drive> drives;
  std::string caller;  // who runs mpiexec; it counts only where is_controllers_machine is false

  profiling::Orders profiling;  // with the trace's limit for the whole world

  std::vector<Variable> environment;     // mpiexec's, as far as a command passes it on
  std::vector<Variable> node_variables;  // what the route knows about this node
  ProcessLimits limits;
  bool output_is_terminal = false;
  bool keeps_mpi = false;  // programs load the MPI library that they were linked with
};

// A Prepare that is too large for one frame travels in these.
struct PreparePiece {
  std::string bytes;
  bool is_last = false;
};

// Asked before ranks are placed, where their number depends on the node's topology.
struct CountSlots {
  BindingPolicy binding;
};

struct SlotCount {
  std::int32_t slots = 1;
};

struct Problem {
  std::int32_t status = 1;
  std::string text;  // to follow "node NAME: "
};

struct Prepared {
  std::int32_t world = 0;
  std::vector<Problem> problems;
  std::vector<std::string> bindings;  // of each local rank, in words
};

struct Start {
  std::int32_t world = 0;
  bool cancelled = false;
};

// The first of a node's ranks has called MPI_Init.
struct Joined {
  std::int32_t world = 0;
};

// From an agent, all its ranks have entered a fence and put these entries. From the controller, all nodes have.
struct Fence {
  std::int32_t world = 0;
  std::vector<Entry> entries;
  bool more_follow = false;
};

// A PMI line that the agent does not serve itself, or one for the rank. It has no newline.
struct RankLine {
  std::int32_t process = 0;
  std::string text;
};

// No bytes mean the end of the stream, here and in Input.
struct Output {
  std::int32_t process = 0;
  Stream stream = Stream::output;
  std::string bytes;
};

struct OutputTaken {
  std::int32_t process = 0;
  Stream stream = Stream::output;
  std::uint32_t count = 0;
};

// One at a time: the next waits for InputTaken.
struct Input {
  std::int32_t process = 0;
  std::string bytes;
};

struct InputTaken {
  std::int32_t process = 0;
};

struct Signal {
  static constexpr std::int32_t kEveryWorld = -1;
  std::int32_t world = kEveryWorld;
  std::int32_t signal = 0;  // a tessera_signal
};

enum class Phase : std::uint8_t { unstarted, running, joined, finalized };

// Its last output may still follow.
struct RankEnded {
  std::int32_t process = 0;
  Phase phase = Phase::unstarted;
  std::int32_t status = 0;
  std::string cause;  // the signal, or why it could not start
};

// A piece of a file for -stage. Each is answered by Staged.
struct StagePiece {
  std::string name;
  std::string bytes;
  bool is_program = false;
  bool is_last = false;
};

struct Staged {
  std::string error;
};

// All ranks have ended. The agent kills what they left behind, sends the rest of their output, and answers Finished.
struct Finish {
  bool after_failure = false;
};

struct Finished {
  std::string remark;
};

// Where nothing else would notice a cut link: the agent gives its stdin up if nothing more comes there for this long.
struct ExpectHeartbeats {
  std::int32_t timeout_seconds = 0;  // 0: for ever
};

using ToAgent = std::variant<Prepare, Start, Fence, RankLine, OutputTaken, Input, Signal, StagePiece, Finish,
                             ExpectHeartbeats, ProfileDataTaken, ClockReading, PreparePiece, CountSlots>;
using ToController = std::variant<Prepared, Joined, Fence, RankLine, Output, InputTaken, RankEnded, Staged, Finished,
                                  ProfileData, ClockReading, SlotCount>;

Frame frame_for_agent(const ToAgent& message);
Frame frame_for_controller(const ToController& message);
// Both throw ProtocolError.
ToAgent read_for_agent(const Frame& frame);
ToController read_for_controller(const Frame& frame);

// The plan itself or its pieces. Throws ProtocolError if it is larger than even those may be.
std::vector<ToAgent> prepare_messages(const Prepare& plan);

// Puts pieces together again.
class PrepareAssembler {
 public:
  // The plan, with the last piece. Throws ProtocolError.
  std::optional<Prepare> add(const PreparePiece& piece);

 private:
  std::string bytes_;
};

// The entries, in as many messages as keep each within a frame.
std::vector<Fence> fence_messages(std::int32_t world, std::vector<Entry> entries);

}  // namespace tessera::manager
