#pragma once

#include <cstdint>

#include "mpi/engine/match/envelope.hpp"

namespace tessera::mpi {

// The first blocks are the same in every process, so they need no agreement.
inline constexpr ContextId kWorldContext{0};
inline constexpr ContextId kBootstrapContext{kContextsPerBlock};
inline constexpr ContextId kNoContext{~(kContextsPerBlock - 1)};

// Gives the blocks out in turn, round and round. A message that outlives its communicator thus finds no other until
// 268 million more have been made.
class ContextBlocks {
 public:
  constexpr explicit ContextBlocks(ContextId last_given = kBootstrapContext) : last_(last_given) {}

  template <class Predicate>
  ContextId take(const Predicate& is_in_use) {
    do {
      last_ = after(last_);
      if (last_ == kNoContext) {
        last_ = after(kBootstrapContext);
        is_reusing_ = true;
      }
    } while (is_reusing_ && is_in_use(last_));
    return last_;
  }

  bool is_reusing() const { return is_reusing_; }

 private:
  static ContextId after(ContextId block) { return ContextId{static_cast<std::uint32_t>(block) + kContextsPerBlock}; }

  ContextId last_;
  bool is_reusing_ = false;
};

}  // namespace tessera::mpi
