#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tessera::manager {

inline constexpr int kMissingProgramStatus = 127;

class ProgramError : public std::runtime_error {
 public:
  ProgramError(int status, const std::string& text) : std::runtime_error(text), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

// The file that `name` stands for in the absolute working folder `folder`. A name without a folder is looked for in
// `search_path`, in `path_variable` and in `folder`. Throws ProgramError if there is none to run.
std::string find_program(const std::string& name, const std::string& folder,
                         const std::vector<std::string>& search_path, std::string_view path_variable);

// The same, with this process's working folder and PATH.
std::string find_own_program(const std::string& name, const std::vector<std::string>& search_path = {});

}  // namespace tessera::manager
