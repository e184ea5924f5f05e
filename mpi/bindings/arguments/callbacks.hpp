// The program's C callbacks, as functions that the other layers can call.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <type_traits>

#include "mpi/bindings/arguments/status.hpp"
#include "mpi/bindings/errors/codes.hpp"
#include "mpi/bindings/handles/table.hpp"
#include "mpi/objects/datatype.hpp"
#include "mpi/objects/operation.hpp"

namespace tessera::mpi::bindings {

template <class Function>
void require_function(Function* function, const char* name) {
  if (function == nullptr) reject_null(name);
}

// An integer that a callback takes by reference. One in Fortran that was compiled with -fdefault-integer-8 reads and
// writes eight bytes there.
template <class Value>
struct Widened {
  explicit Widened(Value initial) : value(initial) {
    if constexpr (std::is_integral_v<Value>) upper_half = initial < 0 ? -1 : 0;
  }

  alignas(8) Value value;
  int upper_half = 0;
};

// A function that takes an int is given more elements than that in several calls.
template <class Count, class Handle>
Operation::Function to_user_function(void (*function)(void*, void*, Count*, Handle*), const char* name) {
  require_function(function, name);
  return [function](const void* in, void* inout, std::int64_t count, const Datatype& type) {
    const LentHandle<Handle> lent(datatype_handles, &type);
    for (std::int64_t done = 0; done < count;) {
      Widened length(static_cast<Count>(std::min<std::int64_t>(count - done, std::numeric_limits<Count>::max())));
      const std::int64_t offset = done * type.extent();
      Widened handle(lent.get());
      done += length.value;
      function(displace(in, offset), displace(inout, offset), &length.value, &handle.value);
    }
  };
}

template <class Handle>
ErrorHandler::Callback to_error_function(void (*function)(Handle*, int*, ...), HandleTable& table, const char* name) {
  require_function(function, name);
  return [function, &table](Object* scope, int code) {
    const LentHandle<Handle> lent(table, scope);
    Widened handle(lent.get());
    Widened given(code);
    function(&handle.value, &given.value);
    return given.value;
  };
}

// A generalized request's callback. Microsoft's Fortran libraries give it a proxy, which then makes the call.
template <class... Arguments>
struct RequestCallback {
  using Function = int(void*, Arguments...);

  int call(Arguments... arguments) const {
    return proxy != nullptr ? proxy(function, state, arguments...) : function(state, arguments...);
  }

  Function* function;
  void* state;
  int (*proxy)(Function*, void*, Arguments...) = nullptr;
};

struct QueryCallback : RequestCallback<MPI_Status*> {
  void operator()(Status& status) const {
    MPI_Status filled{};
    put_status(&filled, status);
    const int code = call(&filled);
    status = to_status(filled);
    check_callback(code, "query function");
  }
};

struct FreeCallback : RequestCallback<> {
  void operator()() const { check_callback(call(), "free function"); }
};

struct CancelCallback : RequestCallback<int> {
  void operator()(bool is_complete) const { check_callback(call(is_complete ? 1 : 0), "cancel function"); }
};

inline std::function<void(Status&)> to_query_function(MPI_Grequest_query_function* function, void* state,
                                                      const char* name) {
  require_function(function, name);
  return QueryCallback{{function, state}};
}

inline std::function<void()> to_free_function(MPI_Grequest_free_function* function, void* state, const char* name) {
  require_function(function, name);
  return FreeCallback{{function, state}};
}

inline std::function<void(bool)> to_cancel_function(MPI_Grequest_cancel_function* function, void* state,
                                                    const char* name) {
  require_function(function, name);
  return CancelCallback{{function, state}};
}

template <class Count>
std::function<void(void*, const Datatype&, std::int64_t, void*, std::int64_t)> to_conversion_function(
    int (*function)(void*, MPI_Datatype, Count, void*, MPI_Offset, void*), void* state) {
  if (function == nullptr) return nullptr;
  return [function, state](void* user, const Datatype& type, std::int64_t count, void* file, std::int64_t position) {
    const LentHandle<MPI_Datatype> lent(datatype_handles, &type);
    const int code = function(user, lent.get(), narrowed<Count>(count, "count"), file, position, state);
    if (code != MPI_SUCCESS) fail(ErrorClass::conversion, "the program's conversion function returned {}", code);
  };
}

inline std::function<std::int64_t(const Datatype&)> to_extent_function(MPI_Datarep_extent_function* function,
                                                                       void* state, const char* name) {
  require_function(function, name);
  return [function, state](const Datatype& type) {
    const LentHandle<MPI_Datatype> lent(datatype_handles, &type);
    MPI_Aint extent = 0;
    const int code = function(lent.get(), &extent, state);
    if (code != MPI_SUCCESS) fail(ErrorClass::conversion, "the program's extent function returned {}", code);
    return std::int64_t{extent};
  };
}

}  // namespace tessera::mpi::bindings
