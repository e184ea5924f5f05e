#pragma once

#include <fmt/format.h>

namespace tessera {

// The text of a fmt::format_string. {fmt} 9 has only the conversion, which {fmt} 12 deprecates.
template <class FormatString>
fmt::string_view format_text(const FormatString& format) {
#if FMT_VERSION >= 100000
  return format.get();
#else
  return format;
#endif
}

}  // namespace tessera
