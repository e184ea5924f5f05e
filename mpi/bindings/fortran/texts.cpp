#include "mpi/bindings/fortran/texts.hpp"

#include <mpi.h>

#include <algorithm>
#include <string_view>

#include "mpi/bindings/fortran/sentinels.hpp"

namespace tessera::mpi::fortran {

std::string without_padding(const char* text, std::size_t length) {
  const std::string_view padded(text, length);
  return std::string(padded.substr(0, padded.find_last_not_of(' ') + 1));
}

std::string trimmed(const char* text, std::size_t length) {
  std::string kept = without_padding(text, length);
  kept.erase(0, kept.find_first_not_of(' '));
  return kept;
}

// The C function takes the room to be as large as its kind of string may get, however short the variable is.
OutputText::OutputText(char* variable, std::size_t length)
    : variable_(variable),
      length_(length),
      room_(length + std::max(MPI_MAX_LIBRARY_VERSION_STRING, MPI_MAX_PORT_NAME), ' ') {}

OutputText::~OutputText() {
  const std::size_t end = room_.find('\0');
  if (end == std::string::npos) return;
  const std::size_t copied = room_.copy(variable_, std::min(end, length_));
  std::fill(variable_ + copied, variable_ + length_, ' ');
}

Texts::Texts(const char* array, std::size_t length, int count) {
  for (int index = 0; index < count; ++index, array += length) texts_.push_back(trimmed(array, length));
}

Texts Texts::until_blank(const char* array, std::size_t length, std::size_t stride) {
  Texts list;
  for (std::string text; !(text = trimmed(array, length)).empty(); array += stride * length) {
    list.texts_.push_back(text);
  }
  return list;
}

char** Texts::all() {
  pointers_.clear();
  for (std::string& text : texts_) pointers_.push_back(text.data());
  pointers_.push_back(nullptr);
  return pointers_.data();
}

Arguments::Arguments(const char* array, std::size_t length, int count, bool is_significant) {
  if (!is_significant || is_null_argv(array)) return;
  for (int command = 0; command < count; ++command, array += length) {
    pointers_.push_back(lists_.emplace_back(Texts::until_blank(array, length, static_cast<std::size_t>(count))).all());
  }
}

}  // namespace tessera::mpi::fortran
