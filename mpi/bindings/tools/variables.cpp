#include "mpi/bindings/tools/variables.hpp"

#include <algorithm>
#include <cstring>
#include <string>

#include "mpi/bindings/arguments/numbers.hpp"
#include "mpi/bindings/arguments/strings.hpp"

namespace tessera::mpi::bindings {
namespace {

using tools::ValueType;

constexpr std::string_view kBooleanItems[] = {"false", "true"};
constexpr int kTextRoom = 4096;

MPI_T_enum boolean_enumeration() { return reinterpret_cast<MPI_T_enum>(const_cast<std::string_view*>(kBooleanItems)); }

template <class T>
void store(void* buffer, T value) {
  require_pointer(buffer, "buf");
  std::memcpy(buffer, &value, sizeof value);
}

template <class T>
T load(const void* buffer) {
  require_pointer(buffer, "buf");
  T value{};
  std::memcpy(&value, buffer, sizeof value);
  return value;
}

std::string text_in(const void* buffer, ValueType type) {
  if (type == ValueType::boolean) return load<int>(buffer) != 0 ? "true" : "false";
  if (type == ValueType::number) return std::to_string(load<unsigned long long>(buffer));
  return std::string(to_text(static_cast<const char*>(buffer), "buf"));
}

template <class Action>
void for_tallies(CounterSession& session, MPI_T_pvar_handle handle, const Action& action) {
  if (handle != MPI_T_PVAR_ALL_HANDLES) return action(session.at(handle));  // NOLINT(performance-no-int-to-ptr)
  for (auto& each : session.all) action(each.second);
}

}  // namespace

MPI_T_enum enumeration_of(const tools::ControlVariable& variable) {
  return variable.type == ValueType::boolean ? boolean_enumeration() : MPI_T_ENUM_NULL;
}

std::span<const std::string_view> items_of(MPI_T_enum enumeration) {
  if (enumeration != boolean_enumeration()) throw ToolError{MPI_T_ERR_INVALID_HANDLE};
  return kBooleanItems;
}

std::string_view item_at(MPI_T_enum enumeration, int index) {
  const auto items = items_of(enumeration);
  return entry_at(items, index);
}

ToolHandles<MPI_T_cvar_handle, tools::ControlVariable*>& control_handles() {
  static auto* const handles = new ToolHandles<MPI_T_cvar_handle, tools::ControlVariable*>;
  return *handles;
}

MPI_Datatype datatype_of(const tools::ControlVariable& variable) {
  if (variable.type == ValueType::boolean) return MPI_INT;
  return variable.type == ValueType::number ? MPI_UNSIGNED_LONG_LONG : MPI_CHAR;
}

int scope_of(const tools::ControlVariable& variable) {
  if (variable.changes == tools::Changes::never) return MPI_T_SCOPE_READONLY;
  return variable.changes == tools::Changes::any_time ? MPI_T_SCOPE_LOCAL : MPI_T_SCOPE_ALL_EQ;
}

int count_of(const tools::ControlVariable& variable) { return variable.type == ValueType::text ? kTextRoom : 1; }

void read_control(const tools::ControlVariable& variable, void* buffer) {
  if (variable.type == ValueType::boolean) return store(buffer, static_cast<int>(variable.setting.number));
  if (variable.type == ValueType::number) return store(buffer, variable.setting.number);
  require_pointer(buffer, "buf");
  put_text(static_cast<char*>(buffer), kTextRoom, variable.setting.text);
}

void write_control(tools::ControlVariable& variable, const void* buffer) {
  if (variable.changes == tools::Changes::never) throw ToolError{MPI_T_ERR_CVAR_SET_NEVER};
  if (!tools::can_change_now(variable)) throw ToolError{MPI_T_ERR_CVAR_SET_NOT_NOW};
  tools::change(variable, text_in(buffer, variable.type));
}

void Tally::read(void* buffer) const { store(buffer, value()); }

void Tally::write(const void* buffer) { set(load<std::uint64_t>(buffer)); }

ToolHandles<MPI_T_pvar_session, CounterSession, MPI_T_ERR_INVALID_SESSION>& counter_sessions() {
  static auto* const sessions = new ToolHandles<MPI_T_pvar_session, CounterSession, MPI_T_ERR_INVALID_SESSION>;
  return *sessions;
}

int class_of(const tools::PerformanceVariable& variable) {
  return variable.is_aggregate ? MPI_T_PVAR_CLASS_AGGREGATE : MPI_T_PVAR_CLASS_COUNTER;
}

int counter_named(std::string_view name, int variable_class) {
  const int index = index_named(catalogue().counters, name);
  if (class_of(entry_at(catalogue().counters, index)) != variable_class) throw ToolError{MPI_T_ERR_INVALID_NAME};
  return index;
}

void run_tallies(CounterSession& session, MPI_T_pvar_handle handle, bool is_running) {
  for_tallies(session, handle, [is_running](Tally& tally) { tally.run(is_running); });
}

void reset_tallies(CounterSession& session, MPI_T_pvar_handle handle) {
  for_tallies(session, handle, [](Tally& tally) { tally.set(0); });
}

}  // namespace tessera::mpi::bindings
