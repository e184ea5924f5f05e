#include "mpi/services/files/representation.hpp"

#include <algorithm>
#include <list>

#include "mpi/base/error.hpp"
#include "mpi/objects/datatypes/external32.hpp"
#include "mpi/objects/datatypes/recipe_shape.hpp"
#include "mpi/objects/datatypes/shape_algebra.hpp"
#include "mpi/objects/datatypes/signature.hpp"
#include "support/text.hpp"

namespace tessera::mpi::files {
namespace {

constexpr std::string_view kExternal32 = "external32";
constexpr std::size_t kLongestName = 127;

}  // namespace

struct Representation::Registry {
  static constexpr int kPredefined = 3;

  static std::list<Representation>& all() {
    static auto& known = *new std::list{Representation("native"), Representation("internal"),
                                        Representation(kExternal32, external32::size_of)};
    return known;
  }

  // The predefined names may be in any case, since ROMIO and Open MPI take capitals.
  static const Representation* find(std::string_view name) {
    auto found = std::ranges::find(all(), name, &Representation::name);
    if (found != all().end()) return &*found;
    const auto registered = std::next(all().begin(), kPredefined);
    found = std::ranges::find(all().begin(), registered, lower_case(trim(name)), &Representation::name);
    return found != registered ? &*found : nullptr;
  }
};

const Representation& Representation::named(std::string_view name) {
  if (const Representation* const found = Registry::find(name)) return *found;
  fail(ErrorClass::unsupported_datarep,
       R"(argument datarep is "{}", which is not "native", "internal", "external32" or a registered one)", name);
}

void Representation::define(std::string_view name, Conversion on_read, Conversion on_write, Extent extent) {
  if (name.empty() || name.size() > kLongestName) {
    fail(ErrorClass::arg, "argument datarep has {} characters, but must have 1 to {}", name.size(), kLongestName);
  }
  if (std::ranges::count(Registry::all(), name, &Representation::name) > 0) {
    fail(ErrorClass::dup_datarep, R"(there is a data representation "{}" already)", name);
  }
  Representation& added = Registry::all().emplace_back(Representation(name, std::move(extent)));
  added.on_read_ = std::move(on_read);
  added.on_write_ = std::move(on_write);
}

Shape Representation::shape_of(const Datatype& type) const {
  if (is_native()) return type.shape();
  return datatypes::foreign_shape(type, [this](const Datatype& basic) {
    const std::int64_t extent = extent_(basic);
    if (extent > 0) return extent;
    fail(ErrorClass::conversion, R"(the extent function of "{}" gave {} for {})", name_, extent, basic.name);
  });
}

std::int64_t Representation::stored_bytes(const Elements& elements) const {
  return checked_product(elements.count, is_native() ? elements.type->size() : shape_of(*elements.type).size);
}

void Representation::encode(const Elements& elements, std::span<std::byte> stored) const {
  const Datatype& type = *elements.type;
  if (stored.empty()) return;
  if (name_ == kExternal32) return external32::encode(elements.base, elements.count, type, stored.data());
  if (on_write_) return on_write_(elements.base, type, elements.count * type.shape().basic_count, stored.data(), 0);
  require_same_size(elements);
  elements.buffer().pack(0, stored.data(), stored.size());
}

std::size_t Representation::decode(std::span<std::byte> stored, const Elements& elements) const {
  const Datatype& type = *elements.type;
  if (stored.empty()) return 0;
  if (name_ == kExternal32)
    return external32::decode(stored.data(), stored.size(), elements.base, elements.count, type);
  if (!on_read_) {
    require_same_size(elements);
    elements.buffer().unpack(0, stored.data(), stored.size());
    return stored.size();
  }

  const std::int64_t element_size = shape_of(type).size;
  std::int64_t basics = std::ssize(stored) / element_size * type.shape().basic_count;
  std::int64_t rest = std::ssize(stored) % element_size;
  datatypes::for_each_basic(type, rest > 0 ? 1 : 0, [&](const Datatype& basic, std::int64_t count) {
    const std::int64_t size = shape_of(basic).size;
    basics += std::clamp<std::int64_t>(rest / size, 0, count);
    rest -= count * size;
  });
  on_read_(elements.base, type, basics, stored.data(), 0);
  return datatypes::bytes_of_basics(type, basics);
}

void Representation::require_same_size(const Elements& elements) const {
  if (shape_of(*elements.type).size == elements.type->size()) return;
  fail(ErrorClass::conversion, R"("{}" changes the size of the datatype, but has no conversion function)", name_);
}

}  // namespace tessera::mpi::files
