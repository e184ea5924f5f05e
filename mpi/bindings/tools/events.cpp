#include "mpi/bindings/tools/events.hpp"

#include <chrono>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "mpi/bindings/arguments/numbers.hpp"
#include "mpi/engine/progress/lock.hpp"

namespace tessera::mpi::bindings {
namespace {

EventInstance* current_instance = nullptr;

MPI_T_cb_safety required_safety() {
  return EngineLock::is_on() ? MPI_T_CB_REQUIRE_THREAD_SAFE : MPI_T_CB_REQUIRE_MPI_RESTRICTED;
}

void tell_of_dropped(MPI_T_event_registration handle, EventRegistration& registration, void* user_data) {
  const MPI_Count dropped = std::exchange(registration.dropped, 0);
  if (dropped > 0 && registration.on_dropped != nullptr) {
    registration.on_dropped(dropped, handle, 0, required_safety(), user_data);
  }
}

void deliver(MPI_T_event_registration handle) {
  const auto found = event_registrations().all.find(handle);
  if (found == event_registrations().all.end() || found->second.callbacks.empty()) return;
  EventRegistration& registration = found->second;
  const auto safe_enough = registration.callbacks.lower_bound(required_safety());
  if (safe_enough == registration.callbacks.end()) {
    ++registration.dropped;
    return;
  }
  const EventRegistration::Callback callback = safe_enough->second;
  tell_of_dropped(handle, registration, callback.user_data);
  callback.function(reinterpret_cast<MPI_T_event_instance>(current_instance), handle, required_safety(),
                    callback.user_data);
}

}  // namespace

const EventSource& source_at(int index) {
  const std::span sources(kEventSources);
  return entry_at(sources, index);
}

MPI_Count event_time() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

const EventInstance& to_instance(MPI_T_event_instance handle) {
  if (handle == nullptr || reinterpret_cast<EventInstance*>(handle) != current_instance) {
    throw ToolError{MPI_T_ERR_INVALID_HANDLE};
  }
  return *current_instance;
}

void read_element(const EventInstance& instance, int index, void* buffer) {
  if (index != 0) throw ToolError{MPI_T_ERR_INVALID_INDEX};
  require_pointer(buffer, "buffer");
  std::memcpy(buffer, &instance.error_class, sizeof instance.error_class);
}

void put_elements(MPI_Datatype* types, MPI_Aint* displacements, int* count) {
  if (count == nullptr || std::exchange(*count, 1) < 1) return;
  if (types != nullptr) *types = MPI_INT;
  if (displacements != nullptr) *displacements = 0;
}

void EventRegistration::set_callback(MPI_T_cb_safety safety, Callback callback) {
  if (callback.function == nullptr) {
    callbacks.erase(safety);
  } else {
    callbacks[safety] = callback;
  }
}

ToolHandles<MPI_T_event_registration, EventRegistration>& event_registrations() {
  static auto* const registrations = new ToolHandles<MPI_T_event_registration, EventRegistration>;
  return *registrations;
}

void free_registration(MPI_T_event_registration handle, void* user_data, MPI_T_event_free_cb_function* on_free) {
  EventRegistration& registration = event_registrations().at(handle);
  if (!registration.callbacks.empty()) {
    tell_of_dropped(handle, registration, registration.callbacks.begin()->second.user_data);
  }
  event_registrations().all.erase(handle);
  if (on_free != nullptr) on_free(handle, required_safety(), user_data);
}

void raise_error_event(int error_class) {
  // A callback may free any registration.
  std::vector<MPI_T_event_registration> handles;
  for (const auto& each : event_registrations().all) handles.push_back(each.first);
  EventInstance instance{event_time(), error_class};
  EventInstance* const outer = std::exchange(current_instance, &instance);
  for (MPI_T_event_registration handle : handles) deliver(handle);
  current_instance = outer;
}

}  // namespace tessera::mpi::bindings
