#include "manager/smpd/admission.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/config/doubts.hpp"
#include "manager/os/system.hpp"
#include "manager/smpd/groups.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

bool same_name(std::string_view one, std::string_view other, bool on_windows) {
  return on_windows ? lower_case(one) == lower_case(other) : one == other;
}

std::string name_here(const std::string& name, const service::Logon& request, const Settings& settings) {
  check_account_names(settings);
  for (const std::string& pair : settings.list("smpd.accounts")) {
    const std::vector<std::string> names = split(pair, '=');
    if (!request.local && same_name(names[0], name, request.caller.windows)) return names[1];
  }
  return name;
}

void require_allowed(const std::string& account, const std::string& password, const std::vector<std::string>& allowed) {
  if (allowed.empty()) return;
  std::vector<std::string> groups;
  Membership membership;
  for (const std::string& name : allowed) {
    if (name.starts_with('@')) {
      groups.push_back(name.substr(1));
    } else if (same_name(name, account, kOnWindows)) {
      return;
    } else if (std::ranges::count(split(name, ' '), account) > 0) {
      membership.trouble = "the names there need commas between them";
    }
  }
  if (!groups.empty()) membership = membership_of(account, password, groups);
  if (membership.is_member) return;
  throw Rejection(account, "it is not in that node's smpd.allow_users" +
                               (membership.trouble.empty() ? "" : "; " + membership.trouble));
}

}  // namespace

Admission admit(const service::Logon& request, const Settings& settings, const LocalUser& service_user) {
  const service::Start& start = request.start;
  const std::string& asked = start.account.empty() ? request.caller.user : start.account;
  const bool own_account = same_name(asked, request.caller.user, request.caller.windows);
  Admission admission{.account = name_here(asked, request, settings), .for_network = !(request.local && own_account)};
  const auto is_the_account = [&](const std::string& name) { return same_name(name, admission.account, kOnWindows); };

  // The system would see only the part before the zero.
  if ((asked + start.password).find('\0') != std::string::npos)
    throw Rejection("given", "its name or password is no text");
  if (!service_user.administrator) {
    if (!own_account) throw Rejection(admission.account, "only the system's smpd can check a password");
    if (!is_the_account(service_user.name)) {
      throw Rejection(admission.account, fmt::format("the smpd there serves only {}", service_user.name));
    }
    admission.as_we_are = true;
    return admission;
  }
  if (!start.has_password && !own_account) throw Rejection(admission.account, "that needs its password");
  if (!start.has_password && !request.local && (kOnWindows || request.caller.windows)) {
    throw Rejection(admission.account,
                    "to or from Windows a job needs its password. Give it with mpiexec -logon or -pwdfile FILE, or "
                    "save it once with mpiexec -register on Windows");
  }
  if (admission.for_network) require_allowed(admission.account, start.password, settings.list("smpd.allow_users"));
  admission.as_we_are = !admission.for_network && !start.has_password && is_the_account(service_user.name);
  return admission;
}

}  // namespace tessera::manager
