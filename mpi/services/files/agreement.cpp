#include "mpi/services/files/agreement.hpp"

#include <array>
#include <string>

#include "mpi/base/error.hpp"
#include "mpi/services/collectives/values.hpp"

namespace tessera::mpi::files {
namespace {

// The class in the first byte, and then the message.
std::string encoded(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    return static_cast<char>(error.error_class()) + std::string(error.what());
  } catch (const std::exception& error) {
    return static_cast<char>(ErrorClass::other) + std::string(error.what());
  }
}

}  // namespace

Task share_failure(CollectiveCall call, std::exception_ptr failure) {
  const Communicator& comm = call.communicator();
  std::int64_t first = failure ? comm.rank() : comm.size();
  co_await allreduce(call, first, PredefinedOperation::min);
  if (first == comm.size()) co_return;
  std::string text;
  if (failure) text = encoded(failure);
  co_await bcast_text(call, text, static_cast<int>(first));
  if (failure) std::rethrow_exception(failure);
  fail(static_cast<ErrorClass>(text.front()), "{} (in rank {} of the file's group)", text.substr(1), first);
}

bool holds_everywhere(const Communicator& comm, bool condition) {
  std::int64_t lowest = condition ? 1 : 0;
  allreduce(comm, lowest, PredefinedOperation::min).wait();
  return lowest == 1;
}

bool is_same_everywhere(const Communicator& comm, std::int64_t value) {
  std::array<std::int64_t, 2> highest{value, ~value};
  allreduce(comm, highest, PredefinedOperation::max).wait();
  return highest[0] == ~highest[1];
}

void require_same(const Communicator& comm, std::int64_t value, const char* what) {
  if (!is_same_everywhere(comm, value)) fail(ErrorClass::not_same, "{} is not the same in all ranks", what);
}

}  // namespace tessera::mpi::files
