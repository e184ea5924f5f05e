// The numbers that MPI reduces and standard C++ lacks.
#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>

namespace tessera::mpi {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

#if LDBL_MANT_DIG == 113
using Quad = long double;
#else
using Quad = __float128;
#endif

// A 16-bit number in IEEE's layout. Its arithmetic is that of double, rounded once.
template <int kFractionBits>
class ShortFloat {
 public:
  ShortFloat() = default;
  ShortFloat(double value) : bits_(magnitude_bits(std::fabs(value)) | (std::signbit(value) ? kSign : 0)) {}

  operator double() const {
    const int exponent = (bits_ & kInfinity) >> kFractionBits;
    const int fraction = bits_ & (kLeadingOne - 1);
    double magnitude = exponent == 0 ? std::ldexp(fraction, 1 - kBias - kFractionBits)
                                     : std::ldexp(fraction + kLeadingOne, exponent - kBias - kFractionBits);
    if ((bits_ & kInfinity) == kInfinity) magnitude = fraction == 0 ? HUGE_VAL : NAN;
    return (bits_ & kSign) != 0 ? -magnitude : magnitude;
  }

 private:
  static constexpr std::uint16_t kSign = 0x8000;
  static constexpr std::uint16_t kLeadingOne = 1 << kFractionBits;
  static constexpr std::uint16_t kInfinity = kSign - kLeadingOne;
  static constexpr int kBias = (1 << (14 - kFractionBits)) - 1;

  static std::uint16_t magnitude_bits(double magnitude) {
    if (std::isnan(magnitude)) return kInfinity | kLeadingOne / 2;
    const int exponent = magnitude == 0 ? 1 - kBias : std::max(std::ilogb(magnitude), 1 - kBias);
    if (exponent > kBias) return kInfinity;
    // A fraction that rounds up to 2 carries into the exponent, as it should.
    return static_cast<std::uint16_t>(((exponent + kBias - 1) << kFractionBits) +
                                      std::lrint(std::ldexp(magnitude, kFractionBits - exponent)));
  }

  std::uint16_t bits_;
};

using Half = ShortFloat<10>;
using BrainFloat = ShortFloat<7>;

}  // namespace tessera::mpi
