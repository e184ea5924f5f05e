#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>

#include "support/format.hpp"

namespace tessera::mpi {

// The standard's error classes, MPI_ERR_*. The bindings know their numbers in each ABI.
// clang-format off
enum class ErrorClass : int {
  success, buffer, count, type, tag, comm, rank, request, root, group, op, topology, dims, arg, unknown, truncate,
  other, intern, pending, in_status, access, amode, assertion, bad_file, base, conversion, disp, dup_datarep,
  file_exists, file_in_use, file, info_key, info_nokey, info_value, info, io, keyval, locktype, name, no_mem,
  not_same, no_space, no_such_file, port, quota, read_only, rma_attach, rma_conflict, rma_range, rma_shared,
  rma_sync, service, size, spawn, unsupported_datarep, unsupported_operation, win, rma_flavor, proc_aborted,
  value_too_large, session, errhandler, abi,
};
// clang-format on

// The text says what is wrong. The bindings add the rank and the call.
class Error : public std::runtime_error {
 public:
  Error(ErrorClass error_class, const std::string& text) : std::runtime_error(text), class_(error_class) {}
  ErrorClass error_class() const { return class_; }

 private:
  ErrorClass class_;
};

[[noreturn, gnu::cold]] void throw_error(ErrorClass error_class, fmt::string_view format, fmt::format_args arguments);

template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorClass error_class, fmt::format_string<Arguments...> format,
                                                 Arguments... arguments) {
  throw_error(error_class, format_text(format), fmt::make_format_args(arguments...));
}

}  // namespace tessera::mpi
