#include "mpi/bindings/interoperability/fortran_callbacks.hpp"

#include <functional>
#include <optional>

#include "mpi/bindings/areas/point_to_point.hpp"
#include "mpi/bindings/arguments/callbacks.hpp"
#include "mpi/services/files/access.hpp"

namespace tessera::mpi::bindings {
namespace {

template <class... Pointees>
int call_procedure(MPIR_Fortran_procedure* procedure, Pointees*... arguments) {
  Widened code(MPI_SUCCESS);
  reinterpret_cast<void (*)(Pointees * ..., int*)>(procedure)(arguments..., &code.value);
  return code.value;
}

AttributeValue to_attribute(int value) { return AttributeValue::integer(value); }
AttributeValue to_attribute(MPI_Aint value) { return AttributeValue::address_sized(value); }

template <class Count>
std::function<void(void*, const Datatype&, std::int64_t, void*, std::int64_t)> to_conversion(
    MPIR_Fortran_procedure* procedure, MPI_Aint state) {
  if (procedure == nullptr) return nullptr;
  return [=](void* user, const Datatype& type, std::int64_t count, void* file, MPI_Offset position) mutable {
    const LentHandle<int> lent(datatype_handles, &type);
    Widened handle(lent.get());
    Widened length(narrowed<Count>(count, "count"));
    const int code = call_procedure(procedure, user, &handle, &length, file, &position, &state);
    if (code != MPI_SUCCESS) fail(ErrorClass::conversion, "the program's conversion function returned {}", code);
  };
}

}  // namespace

template <class Value>
int create_fortran_keyval(ObjectKind kind, MPIR_Fortran_procedure* copy, MPIR_Fortran_procedure* erase, Value state) {
  const auto on_copy = [=, extra = Widened(state)](Object& original, const Keyval& key,
                                                   const AttributeValue& value) mutable {
    const LentHandle<int> lent(holders_of(kind), &original);
    Widened holder(lent.get());
    Widened number(number_of(key));
    Widened given(static_cast<Value>(value.for_fortran()));
    Widened<Value> copied(0);
    Widened flag(0);
    check_callback(call_procedure(copy, &holder, &number, &extra, &given, &copied, &flag), "copy function");
    // A plain copy of what C has set is still a pointer.
    return flag.value != 0 ? std::optional(copied.value == given.value ? value : to_attribute(copied.value))
                           : std::nullopt;
  };
  const auto on_delete = [=, extra = Widened(state)](Object& object, const Keyval& key,
                                                     const AttributeValue& value) mutable {
    const LentHandle<int> lent(holders_of(kind), &object);
    Widened holder(lent.get());
    Widened number(number_of(key));
    Widened given(static_cast<Value>(value.for_fortran()));
    check_callback(call_procedure(erase, &holder, &number, &given, &extra), "delete function");
  };
  return add_keyval(kind, on_copy, on_delete);
}

template int create_fortran_keyval(ObjectKind, MPIR_Fortran_procedure*, MPIR_Fortran_procedure*, int);
template int create_fortran_keyval(ObjectKind, MPIR_Fortran_procedure*, MPIR_Fortran_procedure*, MPI_Aint);

Ref<ErrorHandler> fortran_error_handler(ObjectKind kind, HandleTable& table, MPIR_Fortran_procedure* procedure) {
  const auto function = reinterpret_cast<void (*)(int*, int*, ...)>(procedure);
  return make_ref<ErrorHandler>(kind, to_error_function(function, table, "errhandler_fn"));
}

Operation::Function fortran_user_function(MPIR_Fortran_procedure* procedure) {
  return to_user_function(reinterpret_cast<void (*)(void*, void*, int*, int*)>(procedure), "user_fn");
}

Ref<Request> start_fortran_request(MPIR_Fortran_procedure* query, MPIR_Fortran_procedure* free,
                                   MPIR_Fortran_procedure* cancel, void* state) {
  const auto on_query = [query, state](Status& status) {
    MPI_Status filled{};
    put_status(&filled, status);
    const int code = call_procedure(query, state, &filled);
    status = to_status(filled);
    check_callback(code, "query function");
  };
  const auto on_free = [free, state] { check_callback(call_procedure(free, state), "free function"); };
  const auto on_cancel = [cancel, state](bool is_complete) {
    Widened flag(is_complete ? 1 : 0);
    check_callback(call_procedure(cancel, state, &flag), "cancel function");
  };
  return held_until_declared_complete(make_ref<GeneralizedRequest>(on_query, on_free, on_cancel));
}

template <class Count>
void define_fortran_datarep(std::string_view name, MPIR_Fortran_procedure* read, MPIR_Fortran_procedure* write,
                            MPIR_Fortran_procedure* extent, MPI_Aint state) {
  const auto extent_of = [=](const Datatype& type) mutable {
    const LentHandle<int> lent(datatype_handles, &type);
    Widened handle(lent.get());
    MPI_Aint bytes = 0;
    const int code = call_procedure(extent, &handle, &bytes, &state);
    if (code != MPI_SUCCESS) fail(ErrorClass::conversion, "the program's extent function returned {}", code);
    return std::int64_t{bytes};
  };
  files::Representation::define(name, to_conversion<Count>(read, state), to_conversion<Count>(write, state), extent_of);
}

template void define_fortran_datarep<int>(std::string_view, MPIR_Fortran_procedure*, MPIR_Fortran_procedure*,
                                          MPIR_Fortran_procedure*, MPI_Aint);
template void define_fortran_datarep<MPI_Count>(std::string_view, MPIR_Fortran_procedure*, MPIR_Fortran_procedure*,
                                                MPIR_Fortran_procedure*, MPI_Aint);

}  // namespace tessera::mpi::bindings
