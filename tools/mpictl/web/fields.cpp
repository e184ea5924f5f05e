#include "tools/mpictl/web/fields.hpp"

#include <fmt/format.h>

#include <boost/json/parse.hpp>

#include "support/text.hpp"
#include "tools/mpictl/web/http.hpp"

namespace tessera::mpictl::console {

Fields::Fields(std::string_view body) {
  json::error_code error;
  json::value value = json::parse(body, error);
  if (error || !value.is_object()) throw HttpError(Status::bad_request, "The request holds no JSON object.");
  object_ = std::move(value.get_object());
}

std::string Fields::text(const char* name) const {
  const json::value* value = object_.if_contains(name);
  if (value == nullptr) return "";
  if (!value->is_string() || value->get_string().find('\0') != json::string::npos)
    throw HttpError(Status::bad_request, "That is not text.", name);
  return std::string(trim(value->get_string()));
}

bool Fields::flag(const char* name) const {
  const json::value* value = object_.if_contains(name);
  if (value != nullptr && !value->is_bool()) throw HttpError(Status::bad_request, "That is not true or false.", name);
  return value != nullptr && value->get_bool();
}

Words Fields::hosts(const char* name) const {
  Words hosts(1);
  bool is_in_range = false;
  for (const char letter : without_invisibles(text(name))) {
    if (letter == '[' || letter == ']') is_in_range = letter == '[';
    const bool is_blank = static_cast<unsigned char>(letter) <= ' ';
    if (!is_in_range && (is_blank || letter == ',')) {
      hosts.emplace_back();
    } else if (!is_blank) {
      hosts.back() += letter;
    }
  }
  std::erase(hosts, "");
  for (const std::string& host : hosts) {
    if (host.starts_with('-') || host == ":" || parse_integer(host)) {
      throw HttpError(Status::unprocessable,
                      fmt::format("\"{}\" is not a host. Write them like alpha, beta:4 or pc[01-20].", host), name);
    }
  }
  return hosts;
}

}  // namespace tessera::mpictl::console
