#include "mpi/services/files/system/lock_folder.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "mpi/services/files/system/system_file.hpp"

namespace tessera::mpi::files {
namespace {

// Each try is a request to the server, which many waiting ranks must not flood.
constexpr std::chrono::microseconds kFirstBackOff{50};
constexpr std::chrono::microseconds kLongestBackOff{20'000};

}  // namespace

LockFolder::LockFolder(std::string path) : path_(std::move(path)) {
  for (auto pause = kFirstBackOff; !SystemFile::make_folder(path_); pause = std::min(2 * pause, kLongestBackOff)) {
    std::this_thread::sleep_for(pause);
  }
}

LockFolder::~LockFolder() { SystemFile::remove_folder(path_); }

}  // namespace tessera::mpi::files
