#pragma once

#include <utility>

#include "mpi/base/object.hpp"

namespace tessera::mpi {

// An object that may hold a long chain of its kind. They are destroyed one after another and not one within another,
// which a thread's stack might be too small for.
class NestedObject : public Object {
 private:
  void destroy() final {
    static NestedObject* doomed = nullptr;
    static bool is_destroying = false;
    next_doomed_ = std::exchange(doomed, this);
    if (std::exchange(is_destroying, true)) return;
    while (doomed != nullptr) delete std::exchange(doomed, doomed->next_doomed_);
    is_destroying = false;
  }

  NestedObject* next_doomed_ = nullptr;
};

}  // namespace tessera::mpi
