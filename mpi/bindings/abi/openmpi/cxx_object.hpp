// Open MPI's C++ classes are all inline, so a program that uses them brings their code and their vtables with it.
#pragma once

#include <mpi.h>

struct CxxObject {
  const void* const* methods;
  void* handle;
};

// An object points past the first two words of its class's vtable.
inline constexpr int kVtableHeader = 2;

// Weak, since a program that makes no virtual call on a class may lack its vtable.
#define TESSERA_VTABLE(name, mangled) \
  extern "C" [[gnu::weak]] TESSERA_MPI_API const void* const name[] __asm__("_ZTVN3MPI" mangled "E");

TESSERA_VTABLE(datatype_vtable, "8Datatype")
