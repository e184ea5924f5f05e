#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/json.hpp"

namespace tessera::mpictl::console {

using Words = std::vector<std::string>;

// The JSON object in a request's body. A missing field is empty, and a mistake throws an HttpError that names it.
class Fields {
 public:
  explicit Fields(std::string_view body);

  // Without blanks at its ends.
  std::string text(const char* name) const;
  bool flag(const char* name) const;
  // Separated by commas or blanks. None can be taken for a flag, a section's end or a count of hosts.
  Words hosts(const char* name) const;

 private:
  json::object object_;
};

}  // namespace tessera::mpictl::console
