#pragma once

#include <cstdint>
#include <string>

#include "tools/mpictl/web/content.hpp"

// A job's output in pieces that a browser shows at once: at most 64 KiB and 1,000 lines. A piece is cut between lines,
// or in a longer line between characters.
namespace tessera::mpictl::console {

struct OutputPage {
  std::uint64_t from = 0;
  std::string bytes;
};

OutputPage page_from(const Content& output, std::uint64_t from);
OutputPage page_before(const Content& output, std::uint64_t before);

// mpiexec's report of a deadlock, if it is near the end. Otherwise empty.
std::string deadlock_report(const Content& output);

}  // namespace tessera::mpictl::console
