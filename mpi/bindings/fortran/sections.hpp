// The buffers of mpi_f08, which may be array sections with gaps. MPI takes one as if its elements were contiguous.
#pragma once

#include <mpi.h>

#include "mpi/bindings/fortran/descriptor.hpp"

namespace tessera::mpi::fortran {

bool is_contiguous(const Descriptor& array);

// Gives a call contiguous copies of those of its buffers that have gaps, and copies back what it changes in them.
class SectionCopies {
 public:
  SectionCopies() = default;
  // For a call that makes a request, which then keeps the copies. An absent `ierror` is given a place to go.
  SectionCopies(MPI_Request* request, MPI_Fint*& ierror) : request_(request) {
    if (ierror == nullptr) ierror = &code_;
    ierror_ = ierror;
  }
  ~SectionCopies() {
    if (copies_ != nullptr) finish();
  }
  SectionCopies(const SectionCopies&) = delete;
  SectionCopies& operator=(const SectionCopies&) = delete;

  const void* read(const Descriptor& array) { return address_for(array, false); }
  void* change(const Descriptor& array) { return address_for(array, true); }

 private:
  struct Copies;

  void* address_for(const Descriptor& array, bool is_changed);
  void finish();

  Copies* copies_ = nullptr;
  MPI_Request* request_ = nullptr;
  const MPI_Fint* ierror_ = nullptr;
  MPI_Fint code_ = MPI_SUCCESS;
};

// Replaces the count and datatype of a section with gaps by one datatype that steps over them.
class DescribedSection {
 public:
  DescribedSection(const Descriptor& array, MPI_Count count, MPI_Datatype type);
  ~DescribedSection();
  DescribedSection(const DescribedSection&) = delete;
  DescribedSection& operator=(const DescribedSection&) = delete;

  bool is_usable() const { return is_usable_; }
  const MPI_Datatype* type(const MPI_Datatype* given) const { return type_ == MPI_DATATYPE_NULL ? given : &type_; }
  template <class Count>
  const Count* count(const Count* given) const {
    static constexpr Count kOne = 1;
    return type_ == MPI_DATATYPE_NULL ? given : &kOne;
  }

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
  bool is_usable_ = true;
};

}  // namespace tessera::mpi::fortran
