#include "mpi/bindings/arguments/strings.hpp"

#include "mpi/bindings/arguments/numbers.hpp"

namespace tessera::mpi::bindings {

std::string_view to_text(const char* text, const char* name) {
  require_pointer(text, name);
  return text;
}

std::vector<std::string> to_texts(const char* const* texts, std::int64_t length, const char* name) {
  std::vector<std::string> copies;
  for (const char* const text : to_span(texts, length, name)) copies.emplace_back(to_text(text, name));
  return copies;
}

std::vector<std::string> to_argv(const char* const* argv) {
  std::vector<std::string> arguments;
  for (; argv != MPI_ARGV_NULL && *argv != nullptr; ++argv) arguments.emplace_back(*argv);
  return arguments;
}

std::vector<std::vector<std::string>> to_argvs(const char* const* const* argvs, std::int64_t length) {
  std::vector<std::vector<std::string>> lists;
  for (std::int64_t index = 0; index < length; ++index) {
    lists.push_back(to_argv(argvs == MPI_ARGVS_NULL ? nullptr : argvs[index]));
  }
  return lists;
}

void put_text(char* destination, std::int64_t capacity, std::string_view text) {
  if (capacity <= 0) return;
  destination[text.copy(destination, static_cast<std::size_t>(capacity - 1))] = '\0';
}

}  // namespace tessera::mpi::bindings
