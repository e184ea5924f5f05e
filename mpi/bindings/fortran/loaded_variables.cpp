#include "mpi/bindings/fortran/loaded_variables.hpp"

#include <algorithm>
#include <string_view>

namespace tessera::mpi::fortran {
namespace {

// Calls `visit` for each loaded object, until it returns true.
template <class Visit>
void visit_objects(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* state) { return (*static_cast<Visit*>(state))(*object) ? 1 : 0; },
      &visit);
}

// One object's dynamic symbols. dlsym would search other objects too, and takes the loader's locks in another order.
class SymbolTable {
 public:
  explicit SymbolTable(const dl_phdr_info& object) : base_(object.dlpi_addr) {
    for (const ElfW(Phdr) & segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
      if (segment.p_type != PT_DYNAMIC) continue;
      for (const auto* entry = pointer<ElfW(Dyn)>(segment.p_vaddr); entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == DT_SYMTAB) symbols_ = pointer<ElfW(Sym)>(entry->d_un.d_ptr);
        if (entry->d_tag == DT_STRTAB) names_ = pointer<char>(entry->d_un.d_ptr);
        if (entry->d_tag == DT_GNU_HASH) gnu_hash_ = pointer<std::uint32_t>(entry->d_un.d_ptr);
        if (entry->d_tag == DT_HASH) sysv_hash_ = pointer<std::uint32_t>(entry->d_un.d_ptr);
      }
    }
  }

  // Zero if the object does not define it.
  std::uintptr_t address_of(std::string_view name) const {
    for (const ElfW(Sym) & symbol : candidates(name)) {
      if (symbol.st_shndx != SHN_UNDEF && name == names_ + symbol.st_name) return base_ + symbol.st_value;
    }
    return 0;
  }

 private:
  // The loader has added the base to the entries of a dynamic section, unless that is read-only.
  template <class T>
  const T* pointer(std::uintptr_t address) const {
    return reinterpret_cast<const T*>(address < base_ ? base_ + address : address);  // NOLINT(*-no-int-to-ptr)
  }

  std::span<const ElfW(Sym)> candidates(std::string_view name) const {
    if (gnu_hash_ == nullptr) return {symbols_, sysv_hash_ != nullptr ? sysv_hash_[1] : 0};
    const std::uint32_t bucket_count = gnu_hash_[0];
    const std::uint32_t first_hashed = gnu_hash_[1];
    const std::uint32_t* const buckets = gnu_hash_ + 4 + gnu_hash_[2] * (sizeof(ElfW(Addr)) / sizeof(std::uint32_t));
    const std::uint32_t* const chains = buckets + bucket_count;
    std::uint32_t hash = 5381;
    for (const char letter : name) hash = hash * 33 + static_cast<unsigned char>(letter);
    const std::uint32_t first = bucket_count > 0 ? buckets[hash % bucket_count] : 0;
    if (first == 0) return {};
    std::uint32_t last = first;
    while ((chains[last - first_hashed] & 1) == 0) ++last;
    return {symbols_ + first, symbols_ + last + 1};
  }

  std::uintptr_t base_;
  const ElfW(Sym) * symbols_ = nullptr;
  const char* names_ = nullptr;
  const std::uint32_t* gnu_hash_ = nullptr;
  const std::uint32_t* sysv_hash_ = nullptr;
};

}  // namespace

const LoadedVariables::Variable* LoadedVariables::at(const void* address) {
  const Variable* found = nullptr;
  visit_objects([&](const dl_phdr_info& first) {
    found = look_up(first, reinterpret_cast<std::uintptr_t>(address));
    return true;
  });
  return found;
}

const LoadedVariables::Variable* LoadedVariables::look_up(const dl_phdr_info& loader, std::uintptr_t address) {
  if (loads_and_unloads_ != loader.dlpi_adds + loader.dlpi_subs) {
    loads_and_unloads_ = loader.dlpi_adds + loader.dlpi_subs;
    copies_.clear();
    visit_objects([this](const dl_phdr_info& object) {
      add_copies_in(object);
      return false;
    });
    std::ranges::sort(copies_, {}, &Copy::address);
  }
  const auto copy = std::ranges::lower_bound(copies_, address, {}, &Copy::address);
  return copy != copies_.end() && copy->address == address ? copy->variable : nullptr;
}

void LoadedVariables::add_copies_in(const dl_phdr_info& object) {
  const SymbolTable table(object);
  for (const Variable& variable : wanted_) {
    const std::uintptr_t address = table.address_of(variable.symbol);
    if (address != 0) copies_.push_back({address + variable.offset, &variable});
  }
}

}  // namespace tessera::mpi::fortran
