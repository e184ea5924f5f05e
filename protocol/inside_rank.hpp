// A program that a rank starts inherits the launcher's variables, but is a job of its own.
#pragma once

#include <string>

#include "support/os/environment.hpp"

namespace tessera {

// The rank sets it to the mark when it joins its job.
inline constexpr const char* kInsideRankVariable = "MPI_INSIDE_RANK";

// It names the PMIx rank, if any, so that the ranks of a launcher that this rank starts are not taken for it.
inline std::string inside_rank_mark() {
  const auto job = environment_variable("PMIX_NAMESPACE");
  return job ? *job + '.' + environment_variable("PMIX_RANK").value_or("") : "1";
}

inline bool has_unclaimed_pmix_rank() {
  return environment_variable("PMIX_NAMESPACE") && environment_variable(kInsideRankVariable) != inside_rank_mark();
}

}  // namespace tessera
