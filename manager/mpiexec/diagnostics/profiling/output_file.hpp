#pragma once

#include <fstream>
#include <string>
#include <string_view>

namespace tessera::manager {

// The file that a flag names. It is opened at once, so that a bad path is refused before the job starts.
class OutputFile {
 public:
  // Throws ConfigError.
  OutputFile(std::string_view flag, std::string path);

  void write(std::string_view text);
  // Says what went wrong since it was opened, if anything did.
  std::string close();

 private:
  void note_failure();

  std::string path_;
  std::string flag_;
  std::ofstream stream_;
  std::string failure_;
};

}  // namespace tessera::manager
