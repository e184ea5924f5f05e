// What a rank that has waited for long tells mpiexec, in lines on its PMI channel.
//
//   rank --> a report           whenever it differs from the last; one without threads ends the waiting
//        <-- wait_confirm       round=R serial=S, when mpiexec suspects a deadlock
//        --> wait_confirmed     round=R, if report S still holds and nothing has happened since
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "protocol/pmi_wire.hpp"

namespace tessera::waits {

inline constexpr const char* kConfirm = "wait_confirm";
inline constexpr const char* kConfirmed = "wait_confirmed";
// A wildcard, as a rank or a tag.
inline constexpr int kAny = -1;

struct Process {
  std::int64_t job = 0;
  int rank = kAny;  // in its MPI_COMM_WORLD

  auto operator<=>(const Process&) const = default;
};

struct CodeAddress {
  std::string file;         // of the program or library
  std::int64_t offset = 0;  // as that file counts

  auto operator<=>(const CodeAddress&) const = default;
};

struct Operation {
  enum class Kind { receive, send, part_of_collective, one_sided };

  Kind kind = Kind::receive;
  std::string communicator;  // its key
  Process peer;
  int peer_rank = kAny;  // in the communicator
  int tag = kAny;
};

struct Thread {
  std::string call;
  std::int64_t seconds = 0;
  bool is_in_fence = false;
  std::vector<CodeAddress> callers;  // from the innermost
  std::vector<Operation> transfers;
};

struct Communicator {
  struct Run {
    Process first;
    int count = 0;
  };

  std::string key;  // the same in all its members
  std::string name;
  std::vector<Run> members;  // of both groups; none if they are too scattered to list
};

// The frames that have passed between this process and all those of a job.
struct Traffic {
  std::int64_t job = 0;
  std::int64_t sent = 0;
  std::int64_t received = 0;
  bool is_connected = false;
};

struct Report {
  std::string lines() const;
  static bool has_line(const pmi::Message& line);
  // Returns true for the last line of a report.
  bool read(const pmi::Message& line);

  std::int64_t serial = 0;
  std::int64_t job = 0;
  std::string reason_for_progress;  // why the process may go on even if no other does; empty if it cannot
  std::vector<Thread> threads;
  std::vector<Operation> held;  // messages that have come, and that no receive has asked for
  std::vector<Communicator> communicators;
  std::vector<Traffic> traffic;
};

}  // namespace tessera::waits
