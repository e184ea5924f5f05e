#include "manager/smpd/admin/key_files.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <system_error>

#include "manager/net/local_endpoint.hpp"
#include "manager/os/system.hpp"
#include "manager/smpd/control/replace_file.hpp"
#include "manager/smpd/state_folder.hpp"
#include "support/paths.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

std::string enrolled_keys_file() { return to_utf8(key_folder() / "enrolled"); }

// One for each line. On Windows the folder's access list keeps others out.
template <class Key>
std::vector<Key> read_keys(const std::string& name) {
  using std::filesystem::perms;
  const std::filesystem::path path = to_path(name);
  if (!std::filesystem::exists(path)) return {};
  if (!kOnWindows &&
      (std::filesystem::status(path).permissions() & (perms::group_all | perms::others_all)) != perms::none)
    throw std::runtime_error(fmt::format("other users have access to {} (chmod 600 mends that)", name));
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + name);
  std::vector<Key> keys;
  try {
    for (const std::string& line : split(std::string(std::istreambuf_iterator<char>(file), {}), '\n'))
      keys.push_back(Key::parse(line));
  } catch (const std::runtime_error&) {
    throw std::runtime_error(fmt::format("{} is damaged: remove its line {}", name, keys.size() + 1));
  }
  return keys;
}

}  // namespace

std::string own_key_file() { return to_utf8(key_folder() / "admin-key"); }

std::optional<AdminKey> read_own_key() {
  const auto keys = read_keys<AdminKey>(own_key_file());
  return keys.empty() ? std::nullopt : std::optional(keys.front());
}

AdminKey require_own_key() {
  if (std::optional<AdminKey> key = read_own_key()) return std::move(*key);
  const char* others = kOnWindows ? "That of the service needs a prompt started with \"Run as administrator\". "
                                  : "That of the service needs sudo. ";
  throw std::runtime_error(fmt::format("there is no admin's key in {}.\n  {}To make one: mpictl key new",
                                       own_key_file(), own_user().administrator ? "" : others));
}

void store_own_key(const AdminKey& key) { replace_file(own_key_file(), key.text() + '\n', Readers::owner); }

std::vector<Enrolment> read_enrolled_keys() { return read_keys<Enrolment>(enrolled_keys_file()); }

void store_enrolled_keys(const std::vector<Enrolment>& keys) {
  std::string text;
  for (const Enrolment& key : keys) text += key.text() + '\n';
  replace_file(enrolled_keys_file(), text, Readers::owner);
}

}  // namespace tessera::manager
