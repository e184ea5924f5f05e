// The predefined error classes.
#pragma once

#include <mpi.h>

#include <optional>

#include "mpi/base/error.hpp"

namespace tessera::mpi::bindings {

struct PredefinedClass {
  int code;
  const char* name;
  const char* text;
  std::optional<ErrorClass> thrown_as = std::nullopt;
};

inline constexpr PredefinedClass kPredefinedClasses[] = {
    {MPI_SUCCESS, "MPI_SUCCESS", "no error", ErrorClass::success},
    {MPI_ERR_BUFFER, "MPI_ERR_BUFFER", "invalid buffer", ErrorClass::buffer},
    {MPI_ERR_COUNT, "MPI_ERR_COUNT", "invalid count", ErrorClass::count},
    {MPI_ERR_TYPE, "MPI_ERR_TYPE", "invalid datatype", ErrorClass::type},
    {MPI_ERR_TAG, "MPI_ERR_TAG", "invalid tag", ErrorClass::tag},
    {MPI_ERR_COMM, "MPI_ERR_COMM", "invalid communicator", ErrorClass::comm},
    {MPI_ERR_RANK, "MPI_ERR_RANK", "invalid rank", ErrorClass::rank},
    {MPI_ERR_REQUEST, "MPI_ERR_REQUEST", "invalid request", ErrorClass::request},
    {MPI_ERR_ROOT, "MPI_ERR_ROOT", "invalid root", ErrorClass::root},
    {MPI_ERR_GROUP, "MPI_ERR_GROUP", "invalid group", ErrorClass::group},
    {MPI_ERR_OP, "MPI_ERR_OP", "invalid operation", ErrorClass::op},
    {MPI_ERR_TOPOLOGY, "MPI_ERR_TOPOLOGY", "invalid topology", ErrorClass::topology},
    {MPI_ERR_DIMS, "MPI_ERR_DIMS", "invalid dimensions", ErrorClass::dims},
    {MPI_ERR_ARG, "MPI_ERR_ARG", "invalid argument", ErrorClass::arg},
    {MPI_ERR_UNKNOWN, "MPI_ERR_UNKNOWN", "unknown error", ErrorClass::unknown},
    {MPI_ERR_TRUNCATE, "MPI_ERR_TRUNCATE", "the message is longer than the receive buffer", ErrorClass::truncate},
    {MPI_ERR_OTHER, "MPI_ERR_OTHER", "the call failed", ErrorClass::other},
    {MPI_ERR_INTERN, "MPI_ERR_INTERN", "internal error", ErrorClass::intern},
    {MPI_ERR_PENDING, "MPI_ERR_PENDING", "the request is still pending", ErrorClass::pending},
    {MPI_ERR_IN_STATUS, "MPI_ERR_IN_STATUS", "the statuses hold the error codes", ErrorClass::in_status},
    {MPI_ERR_ACCESS, "MPI_ERR_ACCESS", "permission denied", ErrorClass::access},
    {MPI_ERR_AMODE, "MPI_ERR_AMODE", "invalid access mode", ErrorClass::amode},
    {MPI_ERR_ASSERT, "MPI_ERR_ASSERT", "invalid assertion", ErrorClass::assertion},
    {MPI_ERR_BAD_FILE, "MPI_ERR_BAD_FILE", "invalid file name", ErrorClass::bad_file},
    {MPI_ERR_BASE, "MPI_ERR_BASE", "invalid base address", ErrorClass::base},
    {MPI_ERR_CONVERSION, "MPI_ERR_CONVERSION", "a data conversion failed", ErrorClass::conversion},
    {MPI_ERR_DISP, "MPI_ERR_DISP", "invalid displacement", ErrorClass::disp},
    {MPI_ERR_DUP_DATAREP, "MPI_ERR_DUP_DATAREP", "the data representation is defined already", ErrorClass::dup_datarep},
    {MPI_ERR_FILE_EXISTS, "MPI_ERR_FILE_EXISTS", "the file exists", ErrorClass::file_exists},
    {MPI_ERR_FILE_IN_USE, "MPI_ERR_FILE_IN_USE", "the file is in use", ErrorClass::file_in_use},
    {MPI_ERR_FILE, "MPI_ERR_FILE", "invalid file handle", ErrorClass::file},
    {MPI_ERR_INFO_KEY, "MPI_ERR_INFO_KEY", "invalid info key", ErrorClass::info_key},
    {MPI_ERR_INFO_NOKEY, "MPI_ERR_INFO_NOKEY", "no such info key", ErrorClass::info_nokey},
    {MPI_ERR_INFO_VALUE, "MPI_ERR_INFO_VALUE", "invalid info value", ErrorClass::info_value},
    {MPI_ERR_INFO, "MPI_ERR_INFO", "invalid info object", ErrorClass::info},
    {MPI_ERR_IO, "MPI_ERR_IO", "input or output failed", ErrorClass::io},
    {MPI_ERR_KEYVAL, "MPI_ERR_KEYVAL", "invalid attribute key", ErrorClass::keyval},
    {MPI_ERR_LOCKTYPE, "MPI_ERR_LOCKTYPE", "invalid lock type", ErrorClass::locktype},
    {MPI_ERR_NAME, "MPI_ERR_NAME", "no such service name", ErrorClass::name},
    {MPI_ERR_NO_MEM, "MPI_ERR_NO_MEM", "out of memory", ErrorClass::no_mem},
    {MPI_ERR_NOT_SAME, "MPI_ERR_NOT_SAME", "the processes' arguments or calls differ", ErrorClass::not_same},
    {MPI_ERR_NO_SPACE, "MPI_ERR_NO_SPACE", "no space left", ErrorClass::no_space},
    {MPI_ERR_NO_SUCH_FILE, "MPI_ERR_NO_SUCH_FILE", "no such file", ErrorClass::no_such_file},
    {MPI_ERR_PORT, "MPI_ERR_PORT", "invalid port", ErrorClass::port},
    {MPI_ERR_QUOTA, "MPI_ERR_QUOTA", "quota exceeded", ErrorClass::quota},
    {MPI_ERR_READ_ONLY, "MPI_ERR_READ_ONLY", "the file is read-only", ErrorClass::read_only},
    {MPI_ERR_RMA_ATTACH, "MPI_ERR_RMA_ATTACH", "the memory cannot be attached", ErrorClass::rma_attach},
    {MPI_ERR_RMA_CONFLICT, "MPI_ERR_RMA_CONFLICT", "conflicting accesses to a window", ErrorClass::rma_conflict},
    {MPI_ERR_RMA_RANGE, "MPI_ERR_RMA_RANGE", "the access lies outside the window", ErrorClass::rma_range},
    {MPI_ERR_RMA_SHARED, "MPI_ERR_RMA_SHARED", "the memory cannot be shared", ErrorClass::rma_shared},
    {MPI_ERR_RMA_SYNC, "MPI_ERR_RMA_SYNC", "wrong synchronisation of a window", ErrorClass::rma_sync},
    {MPI_ERR_SERVICE, "MPI_ERR_SERVICE", "invalid service name", ErrorClass::service},
    {MPI_ERR_SIZE, "MPI_ERR_SIZE", "invalid size", ErrorClass::size},
    {MPI_ERR_SPAWN, "MPI_ERR_SPAWN", "processes could not be spawned", ErrorClass::spawn},
    {MPI_ERR_UNSUPPORTED_DATAREP, "MPI_ERR_UNSUPPORTED_DATAREP", "unsupported data representation",
     ErrorClass::unsupported_datarep},
    {MPI_ERR_UNSUPPORTED_OPERATION, "MPI_ERR_UNSUPPORTED_OPERATION", "unsupported operation",
     ErrorClass::unsupported_operation},
    {MPI_ERR_WIN, "MPI_ERR_WIN", "invalid window", ErrorClass::win},
    {MPI_ERR_RMA_FLAVOR, "MPI_ERR_RMA_FLAVOR", "wrong kind of window", ErrorClass::rma_flavor},
    {MPI_ERR_PROC_ABORTED, "MPI_ERR_PROC_ABORTED", "a peer has aborted", ErrorClass::proc_aborted},
    {MPI_ERR_VALUE_TOO_LARGE, "MPI_ERR_VALUE_TOO_LARGE", "the value is too large to store",
     ErrorClass::value_too_large},
    {MPI_ERR_SESSION, "MPI_ERR_SESSION", "invalid session", ErrorClass::session},
    {MPI_ERR_ERRHANDLER, "MPI_ERR_ERRHANDLER", "invalid error handler", ErrorClass::errhandler},
    {MPI_ERR_ABI, "MPI_ERR_ABI", "the ABI's settings conflict", ErrorClass::abi},
    {MPI_T_ERR_CANNOT_INIT, "MPI_T_ERR_CANNOT_INIT", "the tool interface cannot be started"},
    {MPI_T_ERR_NOT_ACCESSIBLE, "MPI_T_ERR_NOT_ACCESSIBLE", "not accessible now"},
    {MPI_T_ERR_NOT_INITIALIZED, "MPI_T_ERR_NOT_INITIALIZED", "the tool interface has not been started"},
    {MPI_T_ERR_NOT_SUPPORTED, "MPI_T_ERR_NOT_SUPPORTED", "not supported by the tool interface"},
    {MPI_T_ERR_MEMORY, "MPI_T_ERR_MEMORY", "the tool interface is out of memory"},
    {MPI_T_ERR_INVALID, "MPI_T_ERR_INVALID", "invalid use of the tool interface"},
    {MPI_T_ERR_INVALID_INDEX, "MPI_T_ERR_INVALID_INDEX", "invalid index"},
    {MPI_T_ERR_INVALID_ITEM, "MPI_T_ERR_INVALID_ITEM", "invalid item"},
    {MPI_T_ERR_INVALID_SESSION, "MPI_T_ERR_INVALID_SESSION", "invalid performance session"},
    {MPI_T_ERR_INVALID_HANDLE, "MPI_T_ERR_INVALID_HANDLE", "invalid handle of a variable"},
    {MPI_T_ERR_INVALID_NAME, "MPI_T_ERR_INVALID_NAME", "no such variable or category"},
    {MPI_T_ERR_OUT_OF_HANDLES, "MPI_T_ERR_OUT_OF_HANDLES", "no handles are left"},
    {MPI_T_ERR_OUT_OF_SESSIONS, "MPI_T_ERR_OUT_OF_SESSIONS", "no performance sessions are left"},
    {MPI_T_ERR_CVAR_SET_NOT_NOW, "MPI_T_ERR_CVAR_SET_NOT_NOW", "the variable cannot be set now"},
    {MPI_T_ERR_CVAR_SET_NEVER, "MPI_T_ERR_CVAR_SET_NEVER", "the variable can never be set"},
    {MPI_T_ERR_PVAR_NO_WRITE, "MPI_T_ERR_PVAR_NO_WRITE", "the variable cannot be written"},
    {MPI_T_ERR_PVAR_NO_STARTSTOP, "MPI_T_ERR_PVAR_NO_STARTSTOP", "the variable cannot be started or stopped"},
    {MPI_T_ERR_PVAR_NO_ATOMIC, "MPI_T_ERR_PVAR_NO_ATOMIC", "the variable cannot be read and reset at once"},
#ifdef MPIX_ERR_PROC_FAILED
    {MPIX_ERR_PROC_FAILED, "MPIX_ERR_PROC_FAILED", "a process has failed"},
    {MPIX_ERR_PROC_FAILED_PENDING, "MPIX_ERR_PROC_FAILED_PENDING", "a possible sender has failed"},
    {MPIX_ERR_REVOKED, "MPIX_ERR_REVOKED", "the communicator has been revoked"},
#endif
#ifdef MPICH
    {MPIX_ERR_EAGAIN, "MPIX_ERR_EAGAIN", "try the operation again"},
    {MPIX_ERR_NOREQ, "MPIX_ERR_NOREQ", "no request is left"},
    {MPIX_ERR_STREAM, "MPIX_ERR_STREAM", "invalid stream"},
    {MPIX_ERR_TIMEOUT, "MPIX_ERR_TIMEOUT", "the operation took too long"},
#endif
    {MPI_ERR_LASTCODE, "MPI_ERR_LASTCODE", "the last of the predefined error codes"},
};

}  // namespace tessera::mpi::bindings
