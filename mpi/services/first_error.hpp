#pragma once

#include <exception>

#include "mpi/base/error.hpp"

namespace tessera::mpi {

// For a call that must take all its steps even if one fails, since other ranks or later calls count on them.
class FirstError {
 public:
  template <class Step>
  void attempt(const Step& step) {
    try {
      step();
    } catch (const Error&) {
      if (!first_) first_ = std::current_exception();
    }
  }

  void throw_if_any() const {
    if (first_) std::rethrow_exception(first_);
  }

 private:
  std::exception_ptr first_;
};

}  // namespace tessera::mpi
