#pragma once

#include <string>
#include <string_view>

namespace tessera::manager {

// The code page in which ordinary programs print. Ours have UTF-8 instead.
unsigned system_code_page();

// A piece of output as UTF-8. A line that is not UTF-8 already is taken to be in that code page.
std::string console_text(std::string_view bytes, unsigned code_page);

}  // namespace tessera::manager
