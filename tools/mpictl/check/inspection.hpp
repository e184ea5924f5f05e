#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What the program tessera-inspect sees on a node, where it runs as a job's rank would. Its arguments are pairs of a
// folder and a name to look for in it. It prints one line: the mark, and an Inspection as wire.hpp encodes it, in hex.
namespace tessera::mpictl {

constexpr std::string_view kInspectionMark = "inspection ";
constexpr std::int64_t kNoUserNumber = -1;

struct FolderView {
  std::string error;  // why it cannot be entered, if so
  bool has_entry = false;
  std::int64_t entry_owner = kNoUserNumber;
  bool is_writable = true;
  bool runs_programs = true;
};

struct Inspection {
  std::string account;
  std::int64_t user_number = kNoUserNumber;
  std::int64_t time = 0;  // seconds since 1970
  std::string settings_mistake;
  std::vector<std::string> doubts;
  std::string ports;  // tcp.ports, if ranks use that transport
  std::vector<FolderView> folders;
};

// Windows has no such numbers.
std::int64_t own_user_number();
FolderView view_folder(const std::string& folder, const std::string& entry);

}  // namespace tessera::mpictl
