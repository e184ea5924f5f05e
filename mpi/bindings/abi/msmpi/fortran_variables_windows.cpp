// MPI_IN_PLACE and its kin: the DLL's own, which Intel's compiler imports, and those that gfortran's programs have.
#include <atomic>
#include <cstdint>
#include <cstring>

#include "mpi/bindings/abi/msmpi/program_variables.hpp"
#include "mpi/bindings/fortran/sentinels.hpp"

namespace tessera::mpi::fortran {

// exports.def gives these their other spellings.
extern "C" {
FirstBlock mpipriv1;
SecondBlock mpipriv2;
CharacterBlock mpiprivc;
int mpifcmb5, mpifcmb9, mpifcmba;

MPIR_Fortran_procedure fortran_convert_nothing;
}

namespace {

constexpr CommonBlocks kOwnBlocks{&mpipriv1, &mpipriv2, &mpiprivc, &mpifcmb5, &mpifcmb9, &mpifcmba};
MPI_F08_status own_f08_statuses[2];
constexpr ProgramVariables kOwnVariables{
    kOwnBlocks,
    kOwnBlocks,
    {&mpipriv1.bottom, &mpipriv1.in_place, &mpifcmba, &own_f08_statuses[0], &own_f08_statuses[1],
     &mpipriv2.errcodes_ignore, &mpifcmb5, &mpifcmb9, &mpiprivc.argv_null, &mpiprivc.argvs_null}};

// The list only grows, so it is read without a lock. Windows runs one DLL's constructors or destructors at a time.
struct Copy {
  ProgramVariables variables;
  std::atomic<const ProgramVariables*> owner;  // null once it has been unloaded
  Copy* earlier;
};
constinit Copy own_copy{kOwnVariables, &kOwnVariables, nullptr};
constinit std::atomic<Copy*> last_copy = &own_copy;

const ProgramVariables& latest_variables() {
  const Copy* copy = last_copy;
  while (copy->owner == nullptr) copy = copy->earlier;
  return copy->variables;
}

Sentinel sentinel_in(const CommonBlocks& blocks, const void* address) {
  if (address == &blocks.first->in_place) return kInPlace;
  if (address == &blocks.first->bottom) return kBottom;
  if (address == &blocks.first->status_ignore || address == &blocks.second->statuses_ignore) return kNoStatus;
  if (address == &blocks.second->errcodes_ignore) return kNoErrcodes;
  if (address == &blocks.characters->argv_null || address == &blocks.characters->argvs_null) return kNoArgv;
  if (address == blocks.unweighted) return kUnweighted;
  if (address == blocks.weights_empty) return kEmptyWeights;
  return address == blocks.buffer_automatic ? kAutomatic : kNone;
}

Sentinel sentinel_in(const F08Variables& variables, const void* address) {
  if (address == variables.in_place) return kInPlace;
  if (address == variables.bottom) return kBottom;
  if (address == variables.status_ignore || address == variables.statuses_ignore) return kNoStatus;
  if (address == variables.errcodes_ignore) return kNoErrcodes;
  if (address == variables.argv_null || address == variables.argvs_null) return kNoArgv;
  if (address == variables.unweighted) return kUnweighted;
  if (address == variables.weights_empty) return kEmptyWeights;
  return address == variables.buffer_automatic ? kAutomatic : kNone;
}

// C can know only one copy of each. The program's own comes after those of the DLLs that it imports.
void tell_c_of_ignored_statuses() {
  const ProgramVariables& latest = latest_variables();
  MPI_F_STATUS_IGNORE = reinterpret_cast<MPI_Fint*>(&latest.blocks.first->status_ignore);
  MPI_F_STATUSES_IGNORE = reinterpret_cast<MPI_Fint*>(&latest.blocks.second->statuses_ignore);
  MPI_F08_STATUS_IGNORE = latest.f08.status_ignore;
  MPI_F08_STATUSES_IGNORE = latest.f08.statuses_ignore;
}

template <class T>
T read_at(const unsigned char* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

// Where the x86-64 instruction at `code` jumps to, or null if it is neither of the jumps that linkers make.
const unsigned char* jump_target(const unsigned char* code) {
  if (code[0] == 0xe9) return code + 5 + read_at<std::int32_t>(code + 1);
  if (code[0] == 0x48) ++code;
  if (code[0] != 0xff || code[1] != 0x25) return nullptr;
  return read_at<const unsigned char*>(code + 6 + read_at<std::int32_t>(code + 2));
}

}  // namespace

void MPIR_Add_fortran_variables(const ProgramVariables* variables) {
  last_copy = new Copy{*variables, variables, last_copy};
  tell_c_of_ignored_statuses();
}

void MPIR_Remove_fortran_variables(const ProgramVariables* variables) {
  for (Copy* copy = last_copy; copy != nullptr; copy = copy->earlier) {
    if (copy->owner == variables) copy->owner = nullptr;
  }
  tell_c_of_ignored_statuses();
}

int sentinel_at(const void* address) {
  for (const Copy* copy = last_copy; copy != nullptr; copy = copy->earlier) {
    if (copy->owner == nullptr) continue;
    if (const Sentinel found = sentinel_in(copy->variables.blocks, address)) return found;
    if (const Sentinel found = sentinel_in(copy->variables.bare_blocks, address)) return found;
    if (const Sentinel found = sentinel_in(copy->variables.f08, address)) return found;
  }
  return kNone;
}

// A program knows a DLL's function by the address of a jump to it, or of a jump to that.
MPIR_Fortran_procedure* unless_null_conversion(MPIR_Fortran_procedure* procedure) {
  const auto* code = reinterpret_cast<const unsigned char*>(procedure);
  for (int jumps = 0; code != nullptr && jumps < 4; ++jumps, code = jump_target(code)) {
    if (code == reinterpret_cast<const unsigned char*>(fortran_convert_nothing)) return nullptr;
  }
  return procedure;
}

void put_detached(void* destination, void* address) {
  if (address == MPI_BUFFER_AUTOMATIC) address = latest_variables().f08.buffer_automatic;
  std::memcpy(destination, &address, sizeof address);
}

}  // namespace tessera::mpi::fortran

extern "C" {
MPI_Fint* MPI_F_STATUS_IGNORE = reinterpret_cast<MPI_Fint*>(&tessera::mpi::fortran::mpipriv1.status_ignore);
MPI_Fint* MPI_F_STATUSES_IGNORE = reinterpret_cast<MPI_Fint*>(&tessera::mpi::fortran::mpipriv2.statuses_ignore);
MPI_F08_status* MPI_F08_STATUS_IGNORE = &tessera::mpi::fortran::own_f08_statuses[0];
MPI_F08_status* MPI_F08_STATUSES_IGNORE = &tessera::mpi::fortran::own_f08_statuses[1];
}
