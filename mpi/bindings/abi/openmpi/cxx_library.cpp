// libmpi_cxx: the few things that Open MPI's C++ header does not define inline.
#include <mpi.h>

#include "mpi/bindings/abi/openmpi/cxx_object.hpp"

TESSERA_VTABLE(comm_vtable, "4Comm")
TESSERA_VTABLE(comm_null_vtable, "9Comm_Null")
TESSERA_VTABLE(errhandler_vtable, "10Errhandler")
TESSERA_VTABLE(file_vtable, "4File")
TESSERA_VTABLE(group_vtable, "5Group")
TESSERA_VTABLE(info_vtable, "4Info")
TESSERA_VTABLE(intracomm_vtable, "9Intracomm")
TESSERA_VTABLE(op_vtable, "2Op")
TESSERA_VTABLE(request_vtable, "7Request")
TESSERA_VTABLE(win_vtable, "3Win")

#define TESSERA_OBJECT(type, name, handle)     \
  TESSERA_MPI_API extern const CxxObject name; \
  const CxxObject name{type##_vtable + kVtableHeader, handle};

// These names are Open MPI's, and the compiler mangles them as it did for the program.
// NOLINTBEGIN(readability-identifier-naming,readability-convert-member-functions-to-static)
namespace MPI {

TESSERA_OBJECT(intracomm, COMM_WORLD, MPI_COMM_WORLD)
TESSERA_OBJECT(intracomm, COMM_SELF, MPI_COMM_SELF)
TESSERA_OBJECT(comm_null, COMM_NULL, MPI_COMM_NULL)
TESSERA_OBJECT(group, GROUP_NULL, MPI_GROUP_NULL)
TESSERA_OBJECT(group, GROUP_EMPTY, MPI_GROUP_EMPTY)
TESSERA_OBJECT(request, REQUEST_NULL, MPI_REQUEST_NULL)
TESSERA_OBJECT(info, INFO_NULL, MPI_INFO_NULL)
TESSERA_OBJECT(win, WIN_NULL, MPI_WIN_NULL)
TESSERA_OBJECT(file, FILE_NULL, MPI_FILE_NULL)
TESSERA_OBJECT(errhandler, ERRHANDLER_NULL, MPI_ERRHANDLER_NULL)
TESSERA_OBJECT(errhandler, ERRORS_ARE_FATAL, MPI_ERRORS_ARE_FATAL)
TESSERA_OBJECT(errhandler, ERRORS_RETURN, MPI_ERRORS_RETURN)
TESSERA_OBJECT(op, OP_NULL, MPI_OP_NULL)
TESSERA_OBJECT(op, MAX, MPI_MAX)
TESSERA_OBJECT(op, MIN, MPI_MIN)
TESSERA_OBJECT(op, SUM, MPI_SUM)
TESSERA_OBJECT(op, PROD, MPI_PROD)
TESSERA_OBJECT(op, MAXLOC, MPI_MAXLOC)
TESSERA_OBJECT(op, MINLOC, MPI_MINLOC)
TESSERA_OBJECT(op, BAND, MPI_BAND)
TESSERA_OBJECT(op, BOR, MPI_BOR)
TESSERA_OBJECT(op, BXOR, MPI_BXOR)
TESSERA_OBJECT(op, LAND, MPI_LAND)
TESSERA_OBJECT(op, LOR, MPI_LOR)
TESSERA_OBJECT(op, LXOR, MPI_LXOR)
TESSERA_OBJECT(op, REPLACE, MPI_REPLACE)
TESSERA_OBJECT(errhandler, ERRORS_THROW_EXCEPTIONS, MPI_ERRORS_ARE_FATAL)
TESSERA_OBJECT(datatype, CHAR, MPI_CHAR)
TESSERA_OBJECT(datatype, SHORT, MPI_SHORT)
TESSERA_OBJECT(datatype, INT, MPI_INT)
TESSERA_OBJECT(datatype, LONG, MPI_LONG)
TESSERA_OBJECT(datatype, SIGNED_CHAR, MPI_SIGNED_CHAR)
TESSERA_OBJECT(datatype, UNSIGNED_CHAR, MPI_UNSIGNED_CHAR)
TESSERA_OBJECT(datatype, UNSIGNED_SHORT, MPI_UNSIGNED_SHORT)
TESSERA_OBJECT(datatype, UNSIGNED, MPI_UNSIGNED)
TESSERA_OBJECT(datatype, UNSIGNED_LONG, MPI_UNSIGNED_LONG)
TESSERA_OBJECT(datatype, FLOAT, MPI_FLOAT)
TESSERA_OBJECT(datatype, DOUBLE, MPI_DOUBLE)
TESSERA_OBJECT(datatype, LONG_DOUBLE, MPI_LONG_DOUBLE)
TESSERA_OBJECT(datatype, BYTE, MPI_BYTE)
TESSERA_OBJECT(datatype, PACKED, MPI_PACKED)
TESSERA_OBJECT(datatype, WCHAR, MPI_WCHAR)
TESSERA_OBJECT(datatype, LONG_LONG, MPI_LONG_LONG)
TESSERA_OBJECT(datatype, LONG_LONG_INT, MPI_LONG_LONG_INT)
TESSERA_OBJECT(datatype, UNSIGNED_LONG_LONG, MPI_UNSIGNED_LONG_LONG)
TESSERA_OBJECT(datatype, FLOAT_INT, MPI_FLOAT_INT)
TESSERA_OBJECT(datatype, DOUBLE_INT, MPI_DOUBLE_INT)
TESSERA_OBJECT(datatype, LONG_INT, MPI_LONG_INT)
TESSERA_OBJECT(datatype, SHORT_INT, MPI_SHORT_INT)
TESSERA_OBJECT(datatype, LONG_DOUBLE_INT, MPI_LONG_DOUBLE_INT)
TESSERA_OBJECT(datatype, INTEGER, MPI_INTEGER)
TESSERA_OBJECT(datatype, INTEGER1, MPI_INTEGER1)
TESSERA_OBJECT(datatype, INTEGER2, MPI_INTEGER2)
TESSERA_OBJECT(datatype, INTEGER4, MPI_INTEGER4)
TESSERA_OBJECT(datatype, REAL, MPI_REAL)
TESSERA_OBJECT(datatype, REAL2, MPI_REAL2)
TESSERA_OBJECT(datatype, REAL4, MPI_REAL4)
TESSERA_OBJECT(datatype, REAL8, MPI_REAL8)
TESSERA_OBJECT(datatype, DOUBLE_PRECISION, MPI_DOUBLE_PRECISION)
TESSERA_OBJECT(datatype, LOGICAL, MPI_LOGICAL)
TESSERA_OBJECT(datatype, CHARACTER, MPI_CHARACTER)
TESSERA_OBJECT(datatype, DATATYPE_NULL, MPI_DATATYPE_NULL)
TESSERA_OBJECT(datatype, TWOINT, MPI_2INT)
TESSERA_OBJECT(datatype, TWOREAL, MPI_2REAL)
TESSERA_OBJECT(datatype, TWOINTEGER, MPI_2INTEGER)
TESSERA_OBJECT(datatype, TWODOUBLE_PRECISION, MPI_2DOUBLE_PRECISION)
TESSERA_OBJECT(datatype, F_COMPLEX, MPI_COMPLEX)
TESSERA_OBJECT(datatype, F_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX)
TESSERA_OBJECT(datatype, BOOL, MPI_CXX_BOOL)
TESSERA_OBJECT(datatype, COMPLEX, MPI_CXX_FLOAT_COMPLEX)
TESSERA_OBJECT(datatype, DOUBLE_COMPLEX, MPI_CXX_DOUBLE_COMPLEX)
TESSERA_OBJECT(datatype, LONG_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX)

#pragma GCC visibility push(default)
extern void* const BOTTOM = MPI_BOTTOM;
extern void* const IN_PLACE = MPI_IN_PLACE;  // NOLINT(performance-no-int-to-ptr)
const char** ARGV_NULL = nullptr;
const char*** ARGVS_NULL = nullptr;
int mpi_errno = MPI_SUCCESS;

void InitializeIntercepts() {}

struct Comm_Null : CxxObject {};

struct Comm : CxxObject {
  Comm();
  explicit Comm(const Comm_Null& other);
};
Comm::Comm() : CxxObject{comm_vtable + kVtableHeader, MPI_COMM_NULL} {}
Comm::Comm(const Comm_Null& other) : CxxObject{comm_vtable + kVtableHeader, other.handle} {}

template <class Handle>
static void free_with(int (*function)(Handle*), CxxObject& object) {
  auto handle = static_cast<Handle>(object.handle);
  function(&handle);
  object.handle = handle;
}

struct Datatype : CxxObject {
  void Free();
};
void Datatype::Free() { free_with(MPI_Type_free, *this); }

struct Win : CxxObject {
  void Free();
};
void Win::Free() { free_with(MPI_Win_free, *this); }

struct File : CxxObject {
  void Close();
};
void File::Close() { free_with(MPI_File_close, *this); }

// Never called: ompi_op_set_cxx_callback replaces it.
extern "C" void ompi_mpi_cxx_op_intercept() {}
#pragma GCC visibility pop

}  // namespace MPI
// NOLINTEND(readability-identifier-naming,readability-convert-member-functions-to-static)
