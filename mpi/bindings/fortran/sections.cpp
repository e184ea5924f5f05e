#include "mpi/bindings/fortran/sections.hpp"

#include <cstring>
#include <memory>
#include <span>
#include <vector>

namespace tessera::mpi::fortran {
namespace {

struct Axis {
  std::ptrdiff_t extent;
  std::ptrdiff_t stride;  // in bytes
};

// The span exceeds the element where a pointer picks one component out of an array of structures.
Axis axis_of(const Descriptor& array, int index) {
  const Descriptor::Dimension& dimension = array.dimensions[index];
  const std::ptrdiff_t span = array.span != 0 ? array.span : static_cast<std::ptrdiff_t>(array.element_bytes);
  return {dimension.upper_bound - dimension.lower_bound + 1, dimension.stride * span};
}

// While a call is under way, the program or another call may change what lies outside its part of the section. So only
// the bytes that the call has changed go back, whatever counts, datatypes and length of message chose them.
class Copy {
 public:
  Copy(const Descriptor& array, bool is_changed)
      : original_(static_cast<std::byte*>(array.address)), run_(array.element_bytes), size_(run_) {
    for (int index = 0; index < array.rank; ++index) {
      const Axis axis = axis_of(array, index);
      size_ *= static_cast<std::size_t>(axis.extent);
      if (axes_.empty() && axis.stride == static_cast<std::ptrdiff_t>(run_)) {
        run_ = size_;
      } else {
        axes_.push_back(axis);
      }
    }
    bytes_ = std::make_unique_for_overwrite<std::byte[]>(size_);
    if (is_changed) before_ = std::make_unique_for_overwrite<std::byte[]>(size_);
    copy_in();
  }

  void* address() const { return bytes_.get(); }

  void copy_in() const {
    walk(axes_, original_, 0, [this](const std::byte* run, std::size_t at) { std::memcpy(&bytes_[at], run, run_); });
    if (before_) std::memcpy(before_.get(), bytes_.get(), size_);
  }

  void copy_out() const {
    if (!before_) return;
    walk(axes_, original_, 0,
         [this](std::byte* run, std::size_t at) { copy_changes(run, &bytes_[at], &before_[at], run_); });
  }

 private:
  static void copy_changes(std::byte* original, const std::byte* now, const std::byte* before, std::size_t size) {
    // Choosing the address spares a branch that no processor could predict.
    std::byte unchanged{};
    for (std::size_t at = 0; at < size; ++at) *(now[at] != before[at] ? original + at : &unchanged) = now[at];
  }

  // Visits each run with its offset in the copy, and gives the offset that follows.
  template <class Visit>
  std::size_t walk(std::span<const Axis> axes, std::byte* original, std::size_t at, const Visit& visit) const {
    const Axis outer = axes.back();
    for (std::ptrdiff_t index = 0; index < outer.extent; ++index, original += outer.stride) {
      if (axes.size() > 1) {
        at = walk(axes.first(axes.size() - 1), original, at, visit);
      } else {
        visit(original, at);
        at += run_;
      }
    }
    return at;
  }

  std::byte* original_;
  std::size_t run_;  // the bytes that lie together
  std::size_t size_;
  std::vector<Axis> axes_;
  std::unique_ptr<std::byte[]> bytes_;
  std::unique_ptr<std::byte[]> before_;  // null if the call only reads
};

// The first `count` items of `type` along the axes, innermost first: some whole slabs of each dimension.
MPI_Datatype describe(std::span<const Axis> axes, MPI_Count count, MPI_Datatype type) {
  std::vector<MPI_Datatype> slabs{type};
  std::vector<MPI_Count> items{1};
  for (const Axis& axis : axes.first(axes.size() - 1)) {
    MPI_Datatype slab = MPI_DATATYPE_NULL;
    PMPI_Type_create_hvector_c(axis.extent, 1, axis.stride, slabs.back(), &slab);
    slabs.push_back(slab);
    items.push_back(items.back() * axis.extent);
  }
  std::vector<MPI_Datatype> parts;
  std::vector<MPI_Aint> places;
  MPI_Aint place = 0;
  for (std::size_t level = axes.size(); level-- > 0; count %= items[level]) {
    const MPI_Count whole = count / items[level];
    if (whole == 0) continue;
    PMPI_Type_create_hvector_c(whole, 1, axes[level].stride, slabs[level], &parts.emplace_back());
    places.push_back(place);
    place += whole * axes[level].stride;
  }
  const std::vector<int> ones(parts.size(), 1);
  MPI_Datatype described = MPI_DATATYPE_NULL;
  PMPI_Type_create_struct(static_cast<int>(parts.size()), ones.data(), places.data(), parts.data(), &described);
  PMPI_Type_commit(&described);
  for (MPI_Datatype& made : std::span(slabs).subspan(1)) PMPI_Type_free(&made);
  for (MPI_Datatype& made : parts) PMPI_Type_free(&made);
  return described;
}

}  // namespace

// An array of assumed size has a last extent below zero.
bool is_contiguous(const Descriptor& array) {
  if (array.address == nullptr) return true;
  auto expected = static_cast<std::ptrdiff_t>(array.element_bytes);
  bool has_gaps = false;
  for (int index = 0; index < array.rank; ++index) {
    const Axis axis = axis_of(array, index);
    if (axis.extent <= 0) return true;
    has_gaps |= axis.extent > 1 && axis.stride != expected;
    expected *= axis.extent;
  }
  return !has_gaps || array.element_bytes == 0;
}

struct SectionCopies::Copies {
  static void step(void* state, int stage) {
    auto* const copies = static_cast<Copies*>(state);
    for (const Copy& copy : copies->each) {
      if (stage == MPIR_STAGE_START) copy.copy_in();
      if (stage == MPIR_STAGE_COMPLETE) copy.copy_out();
    }
    if (stage == MPIR_STAGE_FREE) delete copies;
  }

  std::vector<Copy> each;
};

void* SectionCopies::address_for(const Descriptor& array, bool is_changed) {
  if (is_contiguous(array)) return array.address;
  if (copies_ == nullptr) copies_ = new Copies;
  return copies_->each.emplace_back(array, is_changed).address();
}

void SectionCopies::finish() {
  if (request_ != nullptr && *ierror_ == MPI_SUCCESS) {
    PMPIR_Stage_request(request_, Copies::step, copies_);
    return;
  }
  Copies::step(copies_, MPIR_STAGE_COMPLETE);
  Copies::step(copies_, MPIR_STAGE_FREE);
}

DescribedSection::DescribedSection(const Descriptor& array, MPI_Count count, MPI_Datatype type) {
  if (is_contiguous(array) || count <= 0 || type == MPI_DATATYPE_NULL) return;
  MPI_Count size = 0;
  MPI_Count lb = 0;
  MPI_Count extent = 0;
  MPI_Count true_lb = 0;
  MPI_Count true_extent = 0;
  if (PMPI_Type_size_c(type, &size) != MPI_SUCCESS || size == 0) return;
  PMPI_Type_get_extent_c(type, &lb, &extent);
  PMPI_Type_get_true_extent_c(type, &true_lb, &true_extent);
  const auto element = static_cast<MPI_Count>(array.element_bytes);
  is_usable_ = extent > 0 && element % extent == 0 && true_lb >= 0 && true_lb + true_extent <= extent;
  if (!is_usable_) return;

  std::vector<Axis> axes{{element / extent, extent}};
  MPI_Count room = axes.front().extent;
  for (int index = 0; index < array.rank; ++index) room *= axes.emplace_back(axis_of(array, index)).extent;
  is_usable_ = count <= room;
  if (is_usable_) type_ = describe(axes, count, type);
}

DescribedSection::~DescribedSection() {
  if (type_ != MPI_DATATYPE_NULL) PMPI_Type_free(&type_);
}

}  // namespace tessera::mpi::fortran
