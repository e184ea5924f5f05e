#pragma once

#include <string>

namespace tessera::manager {

// Of a new file. On Windows its folder decides that.
enum class Readers { everybody, owner };

// A reader, or a crash, meets either the old text or the new. The file keeps its owner and its permissions, and a link
// to it stays a link. A missing file is made, with its folder. Throws std::system_error, naming the file.
void replace_file(const std::string& path, const std::string& text, Readers readers = Readers::everybody);

}  // namespace tessera::manager
