#include "manager/mpiexec/diagnostics/profiling/output_file.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

#include "core/config/config_error.hpp"
#include "support/paths.hpp"

namespace tessera::manager {

OutputFile::OutputFile(std::string_view flag, std::string path) : path_(std::move(path)), flag_(flag) {
  stream_.open(to_path(path_), std::ios::binary);
  note_failure();
  if (!failure_.empty()) throw ConfigError(failure_);
}

void OutputFile::write(std::string_view text) {
  stream_ << text;
  note_failure();
}

std::string OutputFile::close() {
  stream_.close();
  note_failure();
  return failure_;
}

void OutputFile::note_failure() {
  if (stream_ || !failure_.empty()) return;
  failure_ = fmt::format(R"({} cannot write to "{}": {}.)", flag_, path_, std::generic_category().message(errno));
}

}  // namespace tessera::manager
