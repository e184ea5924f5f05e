#include "mpi/objects/datatypes/fortran_kinds.hpp"

#include <array>
#include <cfloat>
#include <vector>

#include "mpi/base/error.hpp"
#include "mpi/objects/datatypes/named_types.hpp"
#include "mpi/objects/group.hpp"

namespace tessera::mpi::datatypes {
namespace {

using enum PredefinedType;

struct IntegerKind {
  int range;
  PredefinedType type;
};
constexpr std::array<IntegerKind, 5> kIntegerKinds{
    {{2, integer1}, {4, integer2}, {9, integer4}, {18, integer8}, {38, integer16}}};

struct FloatingKind {
  int precision;
  int range;
  PredefinedType as_real;
  PredefinedType as_complex;
};
constexpr std::array<FloatingKind, 4> kFloatingKinds{{{6, 37, real4, complex8},
                                                      {15, 307, real8, complex16},
                                                      {LDBL_DIG, -LDBL_MIN_10_EXP, long_double, c_long_double_complex},
                                                      {33, 4931, real16, complex32}}};

const Datatype& remembered(Recipe recipe, PredefinedType named) {
  static auto& known = *new std::vector<const Datatype*>;
  for (const Datatype* const type : known) {
    if (type->recipe().combiner == recipe.combiner && type->recipe().numbers == recipe.numbers) return *type;
  }
  auto* const type = new Datatype(std::move(recipe), Datatype::predefined(named).shape());
  type->make_predefined();
  return *known.emplace_back(type);
}

}  // namespace

const Datatype& fortran_integer(int range) {
  for (const IntegerKind& kind : kIntegerKinds) {
    if (range <= kind.range) return remembered({Combiner::f90_integer, {range}}, kind.type);
  }
  fail(ErrorClass::arg, "argument r is {}, but no integer has more than {} digits", range, kIntegerKinds.back().range);
}

const Datatype& fortran_floating(TypeClass type_class, int precision, int range) {
  if (precision == kUndefined && range == kUndefined) fail(ErrorClass::arg, "arguments p and r are both MPI_UNDEFINED");
  for (const FloatingKind& kind : kFloatingKinds) {
    if (precision > kind.precision || range > kind.range) continue;
    if (type_class == TypeClass::real) return remembered({Combiner::f90_real, {precision, range}}, kind.as_real);
    return remembered({Combiner::f90_complex, {precision, range}}, kind.as_complex);
  }
  fail(ErrorClass::arg, "arguments p and r are {} and {}, but no real number has more than {} and {}", precision, range,
       kFloatingKinds.back().precision, kFloatingKinds.back().range);
}

const Datatype& type_of_size(TypeClass type_class, int size) {
  constexpr std::array<std::array<PredefinedType, 2>, 3> kFirstAndLast{
      {{integer1, integer16}, {real2, real16}, {complex4, complex32}}};
  const auto [first, last] = kFirstAndLast[static_cast<std::size_t>(type_class)];
  for (int which = static_cast<int>(first); which <= static_cast<int>(last); ++which) {
    const Datatype& type = Datatype::predefined(static_cast<PredefinedType>(which));
    if (type.size() == size) return type;
  }
  fail(ErrorClass::arg, "argument size is {}, and no type of that class has that size", size);
}

const Datatype* value_index_pair(const Datatype& value, const Datatype& index) {
  if (!value.is_named() || !index.is_named()) return nullptr;
  const std::optional<PredefinedType> pair = pair_of({value.which(), index.which()});
  return pair ? &Datatype::predefined(*pair) : nullptr;
}

}  // namespace tessera::mpi::datatypes
