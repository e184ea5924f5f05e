// Boost.JSON's out-of-line part, compiled once, so that no system needs a build of that library.
#include "support/json.hpp"

#include <boost/json/src.hpp>
#include <boost/locale/encoding_utf.hpp>

namespace tessera {

std::string valid_utf8(std::string_view text) {
  return boost::locale::conv::utf_to_utf<char>(text.data(), text.data() + text.size());
}

std::string quote(std::string_view text) { return json::serialize(json_text(text)); }

}  // namespace tessera
