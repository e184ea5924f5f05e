#include <spawn.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <system_error>

#include "service.hpp"
#include "spawn.hpp"

namespace tessera::launcher_posix {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUnit = "tessera-smpd.service";
constexpr const char* kUnitFile = "/etc/systemd/system/tessera-smpd.service";
constexpr const char* kPamFile = "/etc/pam.d/tessera";
constexpr const char* kNeedrestartFile = "/etc/needrestart/conf.d/tessera.conf";
constexpr const char* kConfigVariable = "TESSERA_CONFIG";

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File open_file(const fs::path& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode), std::fclose);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot open " + path.string());
  return file;
}

std::string contents(const fs::path& path) {
  const File file = open_file(path, "re");
  std::string text(fs::file_size(path), '\0');
  text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  return text;
}

bool systemd_runs() { return fs::exists("/run/systemd/system"); }

bool unit_is_ours() { return ::geteuid() == 0 && systemd_runs() && fs::exists(kUnitFile); }

void systemctl(const char* verb, const char* unit = kUnit) {
  const std::array<const char*, 4> arguments{"systemctl", verb, unit, nullptr};
  pid_t child = 0;
  const int error =
      ::posix_spawnp(&child, arguments[0], nullptr, nullptr, const_cast<char**>(arguments.data()), environ);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run systemctl");
  int status = 0;
  ::waitpid(child, &status, 0);
  if (status != 0) throw std::runtime_error(std::string("systemctl ") + verb + " failed");
}

// As one word of a unit file, where the characters in `doubled` would start a substitution.
std::string unit_word(std::string_view text, std::string_view doubled) {
  std::string word = "\"";
  for (const char character : text) {
    if (character == '"' || character == '\\') word += '\\';
    if (doubled.find(character) != std::string_view::npos) word += character;
    word += character;
  }
  return word + '"';
}

// The service starts in another folder. Empty if no file is named.
std::string named_settings_file() {
  const char* file = std::getenv(kConfigVariable);
  return file != nullptr && *file != '\0' ? fs::absolute(file).string() : "";
}

void write_unit(const fs::path& pattern, const char* const* command) {
  constexpr std::string_view kPlaceholder = "@COMMAND@";
  std::string line = unit_word(*command, "%");
  while (*++command != nullptr) line += ' ' + unit_word(*command, "%$");
  if (const std::string file = named_settings_file(); !file.empty()) {
    line += "\nEnvironment=" + unit_word(kConfigVariable + ('=' + file), "%");
  }
  std::string unit = contents(pattern);
  const std::size_t place = unit.find(kPlaceholder);
  if (place != std::string::npos) unit.replace(place, kPlaceholder.size(), line);
  const File file = open_file(kUnitFile, "we");
  if (std::fputs(unit.c_str(), file.get()) < 0 || std::fflush(file.get()) != 0) {
    throw std::system_error(errno, std::generic_category(), std::string("cannot write ") + kUnitFile);
  }
}

fs::path templates(const char* const* command) { return fs::path(*command).parent_path().parent_path() / "etc"; }

void install(plugin::Host host, const char* const* command) {
  ::umask(S_IWGRP | S_IWOTH);
  fs::copy_file(templates(command) / "tessera.pam", kPamFile, fs::copy_options::skip_existing);
  if (!systemd_runs()) {
    return host.log(TESSERA_LOG_WARNING, "systemd does not run here, so run \"smpd -start\" after each boot.");
  }
  write_unit(templates(command) / kUnit, command);
  // Even where needrestart is not installed yet.
  fs::create_directories(fs::path(kNeedrestartFile).parent_path());
  fs::copy_file(templates(command) / "tessera-needrestart.conf", kNeedrestartFile, fs::copy_options::skip_existing);
  systemctl("daemon-reload", nullptr);
  systemctl("enable");
}

void remove(const char* const* command) {
  if (unit_is_ours()) {
    systemctl("disable");
    fs::remove(kUnitFile);
    fs::remove(kNeedrestartFile);
    systemctl("daemon-reload", nullptr);
  }
  if (fs::exists(kPamFile) && contents(kPamFile) == contents(templates(command) / "tessera.pam")) fs::remove(kPamFile);
}

// The nodes may share the home folder, so the name has the node's in it.
fs::path log_file() {
  if (::geteuid() == 0) return "/var/log/tessera-smpd.log";
  const char* home = std::getenv("HOME");
  if (home == nullptr) throw std::runtime_error("HOME is not set, so there is no place for the manager's log");
  const fs::path folder = fs::path(home) / ".local/state/tessera";
  fs::create_directories(folder);
  utsname names{};
  ::uname(&names);
  return folder / (std::string("smpd-") + names.nodename + ".log");
}

void start_daemon(plugin::Host host, const char* const* command) {
  const fs::path path = log_file();
  const File log = open_file(path, "ae");
  ::fchmod(::fileno(log.get()), S_IRUSR | S_IWUSR);
  if (const std::string file = named_settings_file(); !file.empty()) ::setenv(kConfigVariable, file.c_str(), 1);

  const File no_input = open_file("/dev/null", "re");
  try {
    spawn_child({.size = sizeof(tessera_spawn_request),
                 .flags = TESSERA_SPAWN_DETACHED | TESSERA_SPAWN_ISOLATED,
                 .program = *command,
                 .arguments = command,
                 .folder = "/",
                 .standard = {::fileno(no_input.get()), ::fileno(log.get()), ::fileno(log.get())},
                 .shared = TESSERA_NO_HANDLE});
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(std::string("cannot start ") + *command + ": " + error.what());
  }
  host.log(TESSERA_LOG_INFO, "the log is " + path.string());
}

}  // namespace

void control_service(plugin::Host host, tessera_service_action action, const char* const* command) {
  switch (action) {
    case TESSERA_SERVICE_INSTALL:
      return install(host, command);
    case TESSERA_SERVICE_REMOVE:
      return remove(command);
    case TESSERA_SERVICE_START:
      return unit_is_ours() ? systemctl("start") : start_daemon(host, command);
    case TESSERA_SERVICE_STOP:
      if (unit_is_ours()) systemctl("stop");
  }
}

}  // namespace tessera::launcher_posix
