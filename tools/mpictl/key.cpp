#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "manager/net/local_endpoint.hpp"
#include "manager/os/system.hpp"
#include "manager/smpd/admin/key_files.hpp"
#include "tools/mpictl/commands.hpp"

namespace tessera::mpictl {
namespace {

using namespace manager;

// A Windows account's name may hold spaces and a backslash.
std::string usual_key_name() {
  std::string name = own_user().name + '@' + host_name();
  const auto is_odd = [](unsigned char character) {
    return std::isalnum(character) == 0 && character != '@' && character != '.' && character != '-';
  };
  std::ranges::replace_if(name, is_odd, '_');
  return name;
}

void make_key(const std::string& name) {
  if (const auto old = read_own_key()) {
    throw std::runtime_error(
        fmt::format("you already have the key {}. To make another, first remove {}.", old->name, own_key_file()));
  }
  const AdminKey made = AdminKey::generate(name);
  store_own_key(made);
  fmt::print(
      "The key {} ({}) is in {}.\nTo enrol it, give what \"mpictl key export\" prints to \"smpd -enrol\" on each "
      "node.\n",
      made.name, made.enrolment(false).fingerprint(), own_key_file());
}

}  // namespace

int key(const Invocation& invocation) {
  const std::vector<std::string>& words = invocation.operands;
  if (words[0] == "new") {
    make_key(words.size() > 1 ? words[1] : usual_key_name());
  } else if (words[0] == "export" && words.size() == 1) {
    fmt::print("{}\n", require_own_key().enrolment(!own_user().administrator).text());
  } else {
    throw ConfigError("usage: mpictl key new [NAME], or mpictl key export");
  }
  return 0;
}

}  // namespace tessera::mpictl
