// The tool interface's one event, an error, and its one source, the clock of MPI_Wtime.
#pragma once

#include <mpi.h>

#include <map>
#include <string_view>

#include "mpi/bindings/tools/interface.hpp"

namespace tessera::mpi::bindings {

struct EventSource {
  std::string_view name;
  std::string_view description;
  MPI_Count ticks_per_second;
};
inline constexpr EventSource kEventSources[] = {{"clock", "The clock of MPI_Wtime", 1'000'000'000}};

const EventSource& source_at(int index);
MPI_Count event_time();

struct EventInstance {
  MPI_Count time;
  int error_class;
};

// Valid only within a callback.
const EventInstance& to_instance(MPI_T_event_instance handle);
void read_element(const EventInstance& instance, int index, void* buffer);
void put_elements(MPI_Datatype* types, MPI_Aint* displacements, int* count);

struct EventRegistration {
  struct Callback {
    MPI_T_event_cb_function* function;
    void* user_data;
  };

  void set_callback(MPI_T_cb_safety safety, Callback callback);

  std::map<MPI_T_cb_safety, Callback> callbacks;  // in every ABI, a safer level is a higher number
  MPI_T_event_dropped_cb_function* on_dropped = nullptr;
  MPI_Count dropped = 0;
};

ToolHandles<MPI_T_event_registration, EventRegistration>& event_registrations();
void free_registration(MPI_T_event_registration handle, void* user_data, MPI_T_event_free_cb_function* on_free);

void raise_error_event(int error_class);

}  // namespace tessera::mpi::bindings
