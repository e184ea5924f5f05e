#pragma once

#include <span>
#include <string_view>

namespace tessera::mpictl::console {

struct PageFile {
  std::string_view name;
  std::string_view text;
};

// The files of the folder page/, which embed_page.cmake compiles in.
std::span<const PageFile> page_files();

}  // namespace tessera::mpictl::console
