#pragma once

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <string_view>

#include "support/quoting.hpp"

// Boost.JSON, for the programs. Link tessera-json.
namespace tessera {

namespace json = boost::json;

// For text from outside, which Boost.JSON would write as it is even if it is not UTF-8.
inline json::string json_text(std::string_view text) { return {valid_utf8(text)}; }

}  // namespace tessera
