#include "mpi/bindings/areas/abi_queries.hpp"

#include <bit>
#include <cstring>
#include <string>

#include "mpi/bindings/arguments/numbers.hpp"

namespace tessera::mpi::bindings {

Ref<Info> abi_info() {
  auto info = make_ref<Info>();
  info->set("mpi_aint_size", std::to_string(sizeof(MPI_Aint)));
  info->set("mpi_count_size", std::to_string(sizeof(MPI_Count)));
  info->set("mpi_offset_size", std::to_string(sizeof(MPI_Offset)));
  return info;
}

Ref<Info> fortran_abi_info() {
  auto info = make_ref<Info>();
  for (const char* key : {"mpi_logical_size", "mpi_integer_size", "mpi_real_size"}) info->set(key, "4");
  info->set("mpi_double_precision_size", "8");
  for (const char* type : {"logical1", "logical2", "logical4", "logical8", "logical16", "integer1", "integer2",
                           "integer4", "integer8", "integer16", "real2", "real4", "real8", "real16", "complex4",
                           "complex8", "complex16", "complex32", "double_complex"}) {
    info->set(fmt::format("mpi_{}_supported", type), "true");
  }
  return info;
}

void put_fortran_booleans(int size, void* true_value, void* false_value) {
  const auto bytes = static_cast<unsigned>(size);
  if (!std::has_single_bit(bytes) || bytes > 16) {
    reject(ErrorClass::arg, "logical_size", size, "is not 1, 2, 4, 8 or 16");
  }
  require_pointer(true_value, "logical_true");
  require_pointer(false_value, "logical_false");
  std::memset(false_value, 0, bytes);
  std::memset(true_value, 0, bytes);
  static_cast<char*>(true_value)[std::endian::native == std::endian::little ? 0 : bytes - 1] = 1;
}

void refuse_fortran_abi() {
  fail(ErrorClass::abi,
       "this library's Fortran types are fixed. MPI_Abi_get_fortran_info and MPI_Abi_get_fortran_booleans tell them");
}

}  // namespace tessera::mpi::bindings
