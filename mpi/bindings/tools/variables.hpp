// Control variables, performance variables and their handles.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <span>
#include <string_view>

#include "mpi/bindings/tools/interface.hpp"

namespace tessera::mpi::bindings {

// The one enumeration names the values of a boolean.
MPI_T_enum enumeration_of(const tools::ControlVariable& variable);
std::span<const std::string_view> items_of(MPI_T_enum enumeration);
std::string_view item_at(MPI_T_enum enumeration, int index);

ToolHandles<MPI_T_cvar_handle, tools::ControlVariable*>& control_handles();
MPI_Datatype datatype_of(const tools::ControlVariable& variable);
int scope_of(const tools::ControlVariable& variable);
int count_of(const tools::ControlVariable& variable);
void read_control(const tools::ControlVariable& variable, void* buffer);
void write_control(tools::ControlVariable& variable, const void* buffer);

// A session's own view of a counter. It starts out stopped, at zero.
class Tally {
 public:
  explicit Tally(const tools::PerformanceVariable& variable) : counter_(variable.value) {}

  std::uint64_t value() const { return held_ + (is_running_ ? counter_() - counter_then_ : 0); }
  void set(std::uint64_t value) {
    held_ = value;
    counter_then_ = counter_();
  }
  void run(bool is_running) {
    set(value());
    is_running_ = is_running;
  }

  void read(void* buffer) const;
  void write(const void* buffer);

 private:
  std::uint64_t (*counter_)();
  std::uint64_t counter_then_ = 0;
  std::uint64_t held_ = 0;
  bool is_running_ = false;
};

using CounterSession = ToolHandles<MPI_T_pvar_handle, Tally>;
ToolHandles<MPI_T_pvar_session, CounterSession, MPI_T_ERR_INVALID_SESSION>& counter_sessions();

int class_of(const tools::PerformanceVariable& variable);
int counter_named(std::string_view name, int variable_class);

// These take MPI_T_PVAR_ALL_HANDLES too.
void run_tallies(CounterSession& session, MPI_T_pvar_handle handle, bool is_running);
void reset_tallies(CounterSession& session, MPI_T_pvar_handle handle);

}  // namespace tessera::mpi::bindings
