# cmake -DOUTPUT=FILE.cpp -DFILES=A;B -P embed_page.cmake writes the definition of page.hpp's function.
set(entries "")
foreach(file IN LISTS FILES)
  cmake_path(GET file FILENAME name)
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "      {\"${name}\", \"${bytes}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"tools/mpictl/web/page.hpp\"

std::span<const tessera::mpictl::console::PageFile> tessera::mpictl::console::page_files() {
  static constexpr PageFile kFiles[] = {
${entries}  };
  return kFiles;
}
")
