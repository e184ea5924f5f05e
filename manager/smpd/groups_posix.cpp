#include <grp.h>
#include <pwd.h>

#include <algorithm>

#include "manager/smpd/groups.hpp"

namespace tessera::manager {
namespace {

// The primary one too. A directory need not list a group's members in the group's own entry.
std::vector<gid_t> groups_of(const std::string& name, gid_t primary) {
  std::vector<gid_t> groups;
  for (int count = 64; count > std::ssize(groups);) {
    groups.resize(static_cast<std::size_t>(count));
    if (::getgrouplist(name.c_str(), primary, groups.data(), &count) < 0) continue;
    groups.resize(static_cast<std::size_t>(count));
    return groups;
  }
  return {};
}

}  // namespace

// The logon process has no other thread, so the plain look-ups will do.
Membership membership_of(const std::string& account, const std::string& /*password*/,
                         const std::vector<std::string>& groups) {
  const passwd* entry = ::getpwnam(account.c_str());
  if (entry == nullptr) return {.trouble = "there is no such account"};
  const std::vector<gid_t> own = groups_of(entry->pw_name, entry->pw_gid);
  Membership membership;
  for (const std::string& name : groups) {
    const group* found = ::getgrnam(name.c_str());
    if (found != nullptr && std::ranges::count(own, found->gr_gid) > 0) return {.is_member = true};
    if (found == nullptr) membership.trouble = "that node finds no group \"" + name + '"';
  }
  return membership;
}

}  // namespace tessera::manager
