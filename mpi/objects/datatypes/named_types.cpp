#include "mpi/objects/datatypes/named_types.hpp"

#include <algorithm>
#include <array>

#include "mpi/objects/datatype.hpp"
#include "mpi/objects/datatypes/shape_algebra.hpp"

namespace tessera::mpi {
namespace {

using enum Encoding;
using Type = PredefinedType;

// In the order of PredefinedType.
constexpr std::array<NamedType, kPredefinedTypes> kNamedTypes{{
    {"MPI_BYTE", raw, 1, 1},
    {"MPI_PACKED", none, 1, 1},
    {"MPI_LB", none, 0, 0},
    {"MPI_UB", none, 0, 0},
    {"MPI_CHAR", signed_integer, 1, 1},
    {"MPI_WCHAR", character, sizeof(wchar_t), 2},
    {"MPI_SIGNED_CHAR", signed_integer, 1, 1},
    {"MPI_UNSIGNED_CHAR", unsigned_integer, 1, 1},
    {"MPI_SHORT", signed_integer, 2, 2},
    {"MPI_UNSIGNED_SHORT", unsigned_integer, 2, 2},
    {"MPI_INT", signed_integer, 4, 4},
    {"MPI_UNSIGNED", unsigned_integer, 4, 4},
    {"MPI_LONG", signed_integer, sizeof(long), 4},
    {"MPI_UNSIGNED_LONG", unsigned_integer, sizeof(long), 4},
    {"MPI_LONG_LONG_INT", signed_integer, 8, 8},
    {"MPI_UNSIGNED_LONG_LONG", unsigned_integer, 8, 8},
    {"MPI_INT8_T", signed_integer, 1, 1},
    {"MPI_INT16_T", signed_integer, 2, 2},
    {"MPI_INT32_T", signed_integer, 4, 4},
    {"MPI_INT64_T", signed_integer, 8, 8},
    {"MPI_UINT8_T", unsigned_integer, 1, 1},
    {"MPI_UINT16_T", unsigned_integer, 2, 2},
    {"MPI_UINT32_T", unsigned_integer, 4, 4},
    {"MPI_UINT64_T", unsigned_integer, 8, 8},
    {"MPI_AINT", signed_integer, sizeof(void*), 8},
    {"MPI_OFFSET", signed_integer, 8, 8},
    {"MPI_COUNT", signed_integer, 8, 8},
    {"MPI_FLOAT", ieee, 4, 4},
    {"MPI_DOUBLE", ieee, 8, 8},
    {"MPI_LONG_DOUBLE", extended, sizeof(long double), 16},
    {"MPI_C_BOOL", logical, 1, 1},
    {"MPI_C_COMPLEX", ieee, 4, 4, 2},
    {"MPI_C_DOUBLE_COMPLEX", ieee, 8, 8, 2},
    {"MPI_C_LONG_DOUBLE_COMPLEX", extended, sizeof(long double), 16, 2},
    {"MPI_CXX_BOOL", logical, 1, 1},
    {"MPI_CXX_FLOAT_COMPLEX", ieee, 4, 4, 2},
    {"MPI_CXX_DOUBLE_COMPLEX", ieee, 8, 8, 2},
    {"MPI_CXX_LONG_DOUBLE_COMPLEX", extended, sizeof(long double), 16, 2},
    {"MPI_CHARACTER", signed_integer, 1, 1},
    {"MPI_LOGICAL", logical, 4, 4},
    {"MPI_INTEGER", signed_integer, 4, 4},
    {"MPI_REAL", ieee, 4, 4},
    {"MPI_DOUBLE_PRECISION", ieee, 8, 8},
    {"MPI_COMPLEX", ieee, 4, 4, 2},
    {"MPI_DOUBLE_COMPLEX", ieee, 8, 8, 2},
    {"MPI_LOGICAL1", logical, 1, 1},
    {"MPI_LOGICAL2", logical, 2, 2},
    {"MPI_LOGICAL4", logical, 4, 4},
    {"MPI_LOGICAL8", logical, 8, 8},
    {"MPI_LOGICAL16", logical, 16, 16},
    {"MPI_INTEGER1", signed_integer, 1, 1},
    {"MPI_INTEGER2", signed_integer, 2, 2},
    {"MPI_INTEGER4", signed_integer, 4, 4},
    {"MPI_INTEGER8", signed_integer, 8, 8},
    {"MPI_INTEGER16", signed_integer, 16, 16},
    {"MPI_REAL2", ieee, 2, 2},
    {"MPI_REAL4", ieee, 4, 4},
    {"MPI_REAL8", ieee, 8, 8},
    {"MPI_REAL16", ieee, 16, 16},
    {"MPI_COMPLEX4", ieee, 2, 2, 2},
    {"MPI_COMPLEX8", ieee, 4, 4, 2},
    {"MPI_COMPLEX16", ieee, 8, 8, 2},
    {"MPI_COMPLEX32", ieee, 16, 16, 2},
    {"MPIX_C_FLOAT16", ieee, 2, 2},
    {"MPIX_BFLOAT16", ieee, 2, 2},
    {"MPIX_C_SHORT_FLOAT_COMPLEX", ieee, 2, 2, 2},
    {"MPIX_CXX_SHORT_FLOAT_COMPLEX", ieee, 2, 2, 2},
    {"MPI_2COMPLEX", ieee, 4, 4, 4},
    {"MPI_2DOUBLE_COMPLEX", ieee, 8, 8, 4},
    {"MPI_LONG_DOUBLE", extended, 8, 16},
    {"MPI_C_LONG_DOUBLE_COMPLEX", extended, 8, 16, 2},
    {"MPI_CXX_LONG_DOUBLE_COMPLEX", extended, 8, 16, 2},
    {"MPI_C_COMPLEX", ieee, 4, 4, 2},
    {"MPI_FLOAT_INT", pair, 0, 0},
    {"MPI_DOUBLE_INT", pair, 0, 0},
    {"MPI_LONG_INT", pair, 0, 0},
    {"MPI_2INT", pair, 0, 0},
    {"MPI_SHORT_INT", pair, 0, 0},
    {"MPI_LONG_DOUBLE_INT", pair, 0, 0},
    {"MPI_LONG_DOUBLE_INT", pair, 0, 0},
    {"MPI_2REAL", pair, 0, 0},
    {"MPI_2DOUBLE_PRECISION", pair, 0, 0},
    {"MPI_2INTEGER", pair, 0, 0},
}};
static_assert(kNamedTypes.back().name != nullptr);

constexpr auto kFirstPair = static_cast<std::size_t>(Type::float_int);
constexpr std::array<PairMembers, kPredefinedTypes - kFirstPair> kPairs{{
    {Type::float_, Type::int_},
    {Type::double_, Type::int_},
    {Type::long_, Type::int_},
    {Type::int_, Type::int_},
    {Type::short_, Type::int_},
    {Type::long_double, Type::int_},
    {Type::narrow_long_double, Type::int_},
    {Type::real, Type::real},
    {Type::double_precision, Type::double_precision},
    {Type::integer, Type::integer},
}};

Shape basic_shape(Type which) {
  const NamedType& named = describe(which);
  Shape shape;
  shape.size = shape.ub = shape.true_ub = shape.data.size = std::int64_t{named.part_size} * named.parts;
  shape.alignment = std::max(named.part_size, 1);
  shape.basic_count = shape.size > 0 ? 1 : 0;
  shape.has_lb_marker = which == Type::lb;
  shape.has_ub_marker = which == Type::ub;
  shape.is_system_dependent =
      named.encoding == extended || which == Type::wchar || which == Type::long_ || which == Type::unsigned_long;
  return shape;
}

}  // namespace

const NamedType& describe(PredefinedType which) { return kNamedTypes[static_cast<std::size_t>(which)]; }

PairMembers members_of(PredefinedType pair) { return kPairs[static_cast<std::size_t>(pair) - kFirstPair]; }

std::optional<PredefinedType> pair_of(PairMembers members) {
  const auto index = static_cast<std::size_t>(std::ranges::find(kPairs, members) - kPairs.begin());
  if (index == kPairs.size()) return std::nullopt;
  return static_cast<Type>(kFirstPair + index);
}

std::array<Datatype*, kPredefinedTypes> Datatype::make_named_types() {
  std::array<Datatype*, kPredefinedTypes> types{};
  for (std::size_t index = 0; index < types.size(); ++index) {
    const auto which = static_cast<Type>(index);
    Shape shape = index < kFirstPair
                      ? basic_shape(which)
                      : pair_shape(basic_shape(members_of(which).value), basic_shape(members_of(which).index));
    auto* const type = new Datatype({}, std::move(shape));
    if (type->size() > 0) type->shape_.element = type;
    type->which_ = which;
    type->name = describe(which).name;
    type->make_predefined();
    types[index] = type;
  }
  return types;
}

const std::array<Datatype*, kPredefinedTypes> Datatype::predefined_ = make_named_types();

}  // namespace tessera::mpi
