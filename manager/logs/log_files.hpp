#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "manager/io/handle.hpp"

// What logs need of the file system. Those that return no error code throw std::system_error.
namespace tessera::manager {

// Nobody else can look into it. The folders above it are made too.
void make_private_folder(const std::filesystem::path& folder);

enum class LogAccess { append, rewrite };
// Makes it, for its owner alone, if it is missing.
Handle open_log_file(const std::filesystem::path& path, LogAccess access);

// From the file's start.
std::error_code rewrite_file(const Handle& file, std::string_view bytes);
// Only then do other machines see what was written, and does a file server say that it has no room.
std::error_code flush_file(const Handle& file);

// Several processes may hold it, each until it closes the file. It hinders no reader.
void hold_file_lock(const Handle& file);

struct FileFacts {
  std::uint64_t size = 0;
  std::int64_t modified = 0;      // seconds since 1970
  std::optional<bool> is_locked;  // nothing where the file system has no locks
};

// Each opens the file anew, which makes NFS ask its server. Nothing if the file is missing.
std::optional<FileFacts> file_facts(const std::filesystem::path& path);
std::optional<std::string> read_file_piece(const std::filesystem::path& path, std::uint64_t offset, std::size_t most);

}  // namespace tessera::manager
