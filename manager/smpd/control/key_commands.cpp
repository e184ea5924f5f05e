#include "manager/smpd/control/key_commands.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/config/config_error.hpp"
#include "core/log/log.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/os/system.hpp"
#include "manager/smpd/admin/key_files.hpp"
#include "manager/smpd/control/operands.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

std::string whose_manager() {
  return fmt::format("{} on {}", own_user().administrator ? "The service" : own_user().name + "'s own smpd",
                     host_name());
}

void enrol_key() {
  const Enrolment key =
      Enrolment::parse(without_invisibles(ask_for_secret_line("The line from \"mpictl key export\": ")));
  if (key.is_personal && own_user().administrator) {
    throw std::runtime_error(
        fmt::format("an ordinary account holds the key {}, so whoever has the shared password could read it.\n"
                    "  Make one as {}: mpictl key new",
                    key.name, kOnWindows ? "an administrator" : "root"));
  }
  std::vector<Enrolment> keys = read_enrolled_keys();
  for (const Enrolment& old : keys) {
    if (old.name == key.name && old.public_key != key.public_key)
      log::warning("this revokes the earlier key of that name, {}.", old.fingerprint());
  }
  std::erase_if(keys,
                [&key](const Enrolment& old) { return old.name == key.name || old.public_key == key.public_key; });
  keys.push_back(key);
  store_enrolled_keys(keys);
  fmt::print("{} obeys the key {} ({}).\n", whose_manager(), key.name, key.fingerprint());
}

void revoke_key(const std::string& name) {
  std::vector<Enrolment> keys = read_enrolled_keys();
  if (std::erase_if(keys, [&name](const Enrolment& key) { return key.name == name; }) == 0)
    throw std::runtime_error(fmt::format("no key \"{}\" is enrolled. \"smpd -keys\" lists those that are", name));
  store_enrolled_keys(keys);
  fmt::print("{} no longer obeys the key {}.\n", whose_manager(), name);
}

}  // namespace

bool control_keys(const SmpdCommand& command) {
  if (command.name == "enrol") {
    enrol_key();
  } else if (command.name == "revoke") {
    if (command.operands.empty()) throw ConfigError("-revoke needs a key's name. \"smpd -keys\" lists them.");
    revoke_key(command.operands.front());
  } else if (command.name == "keys") {
    for (const Enrolment& key : read_enrolled_keys()) fmt::print("{} {}\n", key.name, key.fingerprint());
  } else {
    return false;
  }
  return true;
}

}  // namespace tessera::manager
