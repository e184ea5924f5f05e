#include "mpi/diagnostics/thread_facts.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <span>
#include <tessera/posix_thread.hpp>

namespace tessera::mpi {
namespace {

constexpr int kMostFrames = 64;

// A program has no name among the loaded files, and a library may have a relative one.
std::string file_of(const link_map& loaded) {
  std::error_code error;
  if (*loaded.l_name == '\0') return std::filesystem::read_symlink("/proc/self/exe", error);
  return std::filesystem::absolute(loaded.l_name, error);
}

}  // namespace

std::vector<StackFrame> stack_frames() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&stack_frames), &library);
  std::array<void*, kMostFrames> returns{};
  const auto depth = static_cast<std::size_t>(backtrace(returns.data(), kMostFrames));

  std::vector<StackFrame> frames;
  for (void* const after_call : std::span(returns).first(depth)) {
    const char* const call = static_cast<char*>(after_call) - 1;
    Dl_info found{};
    link_map* loaded = nullptr;
    if (dladdr1(call, &found, reinterpret_cast<void**>(&loaded), RTLD_DL_LINKMAP) == 0) continue;
    const bool is_ours = found.dli_fbase == library.dli_fbase;
    const auto offset = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(call) - loaded->l_addr);
    frames.push_back(
        {{file_of(*loaded), offset}, is_ours && found.dli_sname != nullptr ? found.dli_sname : "", is_ours});
  }
  return frames;
}

std::optional<int> count_threads() {
  std::error_code error;
  int count = 0;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", error)) {
    std::string name;
    std::ifstream(thread.path() / "comm") >> name;
    if (!name.starts_with(posix::kServiceThreadMark)) ++count;
  }
  return error ? std::nullopt : std::optional(count);
}

}  // namespace tessera::mpi
