#include "mpi/services/topologies/dimensions.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "mpi/base/error.hpp"

namespace tessera::mpi {
namespace {

std::vector<int> divisors_of(int number) {
  std::vector<int> divisors;
  for (int small = 1; small <= number / small; ++small) {
    if (number % small != 0) continue;
    divisors.push_back(small);
    if (small != number / small) divisors.push_back(number / small);
  }
  std::sort(divisors.begin(), divisors.end());
  return divisors;
}

bool power_reaches(int base, std::size_t exponent, int target) {
  std::int64_t power = 1;
  for (; exponent > 0 && power < target && base > 1; --exponent) power *= base;
  return power >= target;
}

// Tries the falling sequences of factors. Of equally spread ones, that whose smallest factors are the largest wins.
class FactorSearch {
 public:
  FactorSearch(int product, std::size_t factors) : divisors_(divisors_of(product)), wanted_(factors) {
    extend(product, product);
  }

  const std::vector<int>& best() const { return best_; }

 private:
  static int spread(const std::vector<int>& factors) { return factors.front() - factors.back(); }

  static bool is_better(const std::vector<int>& one, const std::vector<int>& other) {
    if (spread(one) != spread(other)) return spread(one) < spread(other);
    return std::lexicographical_compare(other.rbegin(), other.rend(), one.rbegin(), one.rend());
  }

  void extend(int rest, int largest) {  // NOLINT(misc-no-recursion): at most 31 deep
    if (rest == 1) return consider(chosen_);
    for (const int factor : divisors_) {
      if (factor > largest || factor > rest) return;
      if (rest % factor != 0 || !power_reaches(factor, wanted_ - chosen_.size(), rest)) continue;
      chosen_.push_back(factor);
      if (can_improve(rest / factor)) extend(rest / factor, factor);
      chosen_.pop_back();
    }
  }

  // To match the best so far, every factor must be close enough to the first, and yet all must fit into the product.
  bool can_improve(int rest) const {
    if (best_.empty()) return true;
    const int least = chosen_.front() - spread(best_);
    return chosen_.back() >= least && !power_reaches(least, wanted_ - chosen_.size(), rest + 1);
  }

  void consider(std::vector<int> factors) {
    factors.resize(wanted_, 1);
    if (best_.empty() || is_better(factors, best_)) best_ = std::move(factors);
  }

  std::vector<int> divisors_;
  std::size_t wanted_;
  std::vector<int> chosen_;
  std::vector<int> best_;
};

}  // namespace

std::vector<int> balance_dimensions(int nodes, std::span<const int> given) {
  if (nodes < 1) fail(ErrorClass::arg, "nnodes is {}, and must be positive", nodes);
  int rest = nodes;
  for (const int extent : given) {
    if (extent < 0) fail(ErrorClass::dims, "a dimension is {}, and must not be negative", extent);
    if (extent == 0) continue;
    if (rest % extent != 0) fail(ErrorClass::dims, "the given dimensions do not divide {} nodes", nodes);
    rest /= extent;
  }
  std::vector<int> extents(given.begin(), given.end());
  const auto open = static_cast<std::size_t>(std::count(extents.begin(), extents.end(), 0));
  if (open == 0) {
    if (rest != 1) fail(ErrorClass::dims, "the given dimensions hold {} nodes, not {}", nodes / rest, nodes);
    return extents;
  }
  const FactorSearch search(rest, open);
  auto factor = search.best().begin();
  for (int& extent : extents) {
    if (extent == 0) extent = *factor++;
  }
  return extents;
}

}  // namespace tessera::mpi
