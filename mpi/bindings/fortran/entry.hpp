// What the generated entry points need. In every ABI, a status is laid out alike in C and in Fortran.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstring>

#include "mpi/bindings/fortran/handles.hpp"
#include "mpi/bindings/fortran/procedures.hpp"
#include "mpi/bindings/fortran/sentinels.hpp"
#include "mpi/bindings/fortran/texts.hpp"

#ifdef _WIN32
// The linker makes the names, from the module definition.
#define TESSERA_FORTRAN_NAME(entry, symbol) [[maybe_unused]] constexpr auto& as_##symbol = entry;
#else
// The labels keep a name such as MPI_DUP_FN from being taken for the macro.
#define TESSERA_FORTRAN_NAME(entry, symbol) \
  extern "C" TESSERA_MPI_API decltype(entry) as_##symbol __asm__(#symbol) __attribute__((weak, alias(#entry)));
#endif
#define TESSERA_FORTRAN_CONSTANT(symbol, value) extern "C" TESSERA_MPI_API const MPI_Fint symbol = value;
#define TESSERA_FORTRAN_TYPE(module, name, bytes, hash)                                        \
  extern "C" TESSERA_MPI_API const char __##module##_MOD___def_init_##name[bytes] = {};        \
  extern "C" TESSERA_MPI_API void __##module##_MOD___copy_##name(const void* from, void* to) { \
    std::memcpy(to, from, bytes);                                                              \
  }                                                                                            \
  extern "C" TESSERA_MPI_API const TypeTable __##module##_MOD___vtab_##name = {                \
      hash, bytes, nullptr, __##module##_MOD___def_init_##name, __##module##_MOD___copy_##name};

namespace tessera::mpi::fortran {

#ifdef _WIN32
// Some compilers there leave the upper half of its eight bytes undefined.
using TextLength = unsigned;
#else
using TextLength = std::size_t;
#endif

// What gfortran knows of a derived type at run time, for an argument of class(*).
struct TypeTable {
  int hash;
  std::size_t bytes;
  const TypeTable* parent;
  const void* initial_value;
  void (*copy)(const void* from, void* to);
  void* finalizer = nullptr;
  void* deallocator = nullptr;
};

// In mpi_f08 it is optional.
inline void report(int code, MPI_Fint* ierror) {
  if (ierror != nullptr) *ierror = code;
}

inline void count_from_one(int* indices, int count) {
  for (int each = 0; each < count; ++each) {
    if (indices[each] >= 0) ++indices[each];
  }
}

}  // namespace tessera::mpi::fortran
