// Finds variables by name in the program and in every library that it has loaded, privately or not.
#pragma once

#include <link.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tessera::mpi::fortran {

class LoadedVariables {
 public:
  struct Variable {
    const char* symbol;
    std::size_t offset;  // within a common block
    int meaning;         // for the caller
  };

  explicit LoadedVariables(std::span<const Variable> wanted) : wanted_(wanted) {}

  // The wanted variable of which some library has a copy at `address`, or null. Thread-safe.
  const Variable* at(const void* address);

 private:
  struct Copy {
    std::uintptr_t address;
    const Variable* variable;
  };

  const Variable* look_up(const dl_phdr_info& loader, std::uintptr_t address);
  void add_copies_in(const dl_phdr_info& object);

  std::span<const Variable> wanted_;
  // Guarded by the loader's lock, which dl_iterate_phdr holds around its callback.
  std::vector<Copy> copies_;  // by address
  unsigned long long loads_and_unloads_ = 0;
};

// Each ABI's fortran_variables.cpp has it.
std::span<const LoadedVariables::Variable> sentinel_variables();

}  // namespace tessera::mpi::fortran
