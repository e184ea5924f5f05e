// What a call's arguments tell the profiler and the checker.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "mpi/diagnostics/profiler.hpp"
#include "mpi/objects/communicator.hpp"
#include "mpi/objects/datatype.hpp"

namespace tessera::mpi {

class Operation;

// A buffer, or one block for each rank. Arguments that are not significant in this rank leave it absent.
class Operand {
 public:
  Operand() = default;
  template <class Count, class Type>
  Operand(const void* address, bool in_place, const Count& count, const Type& type)
      : base(address), is_in_place(in_place) {
    take(count);
    take(type);
  }

  bool is_present() const { return type_ != nullptr || !types_.empty(); }
  // How many blocks have a count of their own.
  int listed() const { return static_cast<int>(counts_.size()); }
  std::int64_t count(int block) const { return counts_.empty() ? count_ : counts_[static_cast<std::size_t>(block)]; }
  const Datatype& type(int block) const { return type_ != nullptr ? *type_ : *types_[static_cast<std::size_t>(block)]; }
  std::int64_t bytes(int block) const { return count(block) * type(block).size(); }

  const void* base = nullptr;
  bool is_in_place = false;

 private:
  void take(std::int64_t count) { count_ = count; }
  void take(const std::vector<std::int64_t>& counts) { counts_ = counts; }
  void take(const Datatype* type) { type_ = type; }
  void take(const std::vector<const Datatype*>& types) { types_ = types; }
  template <class T>
  void take(const std::optional<T>& value) {
    if (value) take(*value);
  }

  std::int64_t count_ = 0;
  std::span<const std::int64_t> counts_;
  const Datatype* type_ = nullptr;
  std::vector<const Datatype*> types_;
};

// How the data of a call relate among ranks.
enum class Flow : std::uint8_t {
  local,    // one-sided calls and files
  message,  // point-to-point
  alike,    // a collective in which all ranks name the same blocks
  // Collectives in which each pair of ranks has a size of its own.
  to_root,
  from_root,
  all_pairs,
  neighbors,
};

struct ProfiledCall {
  Flow flow = Flow::local;
  bool is_dealt = false;  // `sent` is one block of as many as there are receivers
  bool is_persistent = false;
  const Communicator* comm = nullptr;
  int peer = -1;  // or the root
  int tag = -1;
  const Operation* op = nullptr;
  Operand sent;
  Operand received;
};

void profile_call(const ProfiledCall& call);

}  // namespace tessera::mpi
