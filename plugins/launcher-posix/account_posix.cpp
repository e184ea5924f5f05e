#include <dlfcn.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <security/pam_appl.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <system_error>

#include "account.hpp"
#include "protocol/refused_password.hpp"

namespace tessera::launcher_posix {
namespace {

constexpr const char* kPamService = "tessera";

// From keyctl(2). The <linux/keyctl.h> of Linux 4.18 does not compile as C++.
constexpr long kJoinSessionKeyring = 1;
constexpr long kLinkKey = 8;
constexpr long kSessionKeyring = -3;
constexpr long kUserKeyring = -4;

// Linking the library would make every mpiexec and every agent load it, and the libraries that it needs.
void* pam_symbol(const char* name) {
  static void* const kLibrary = ::dlopen("libpam.so.0", RTLD_NOW);
  void* symbol = kLibrary != nullptr ? ::dlsym(kLibrary, name) : nullptr;
  if (symbol == nullptr) throw std::runtime_error("PAM's library, libpam.so.0, is not installed");
  return symbol;
}

#define PAM(function) reinterpret_cast<decltype(&pam_##function)>(pam_symbol("pam_" #function))

const passwd& permitted_entry(const tessera_logon& request) {
  const passwd* entry = ::getpwnam(request.user);
  if (entry == nullptr) throw std::runtime_error("there is no such account");
  if (entry->pw_uid == 0 && request.allow_root == 0) {
    throw std::runtime_error("root may run no job for the network, unless smpd.allow_root is set on that node");
  }
  if (entry->pw_uid != 0 && entry->pw_uid < request.min_uid) {
    throw std::runtime_error("its number, " + std::to_string(entry->pw_uid) + ", is below that node's smpd.min_uid");
  }
  return *entry;
}

bool can_read(uid_t user, gid_t group, const std::string& path) {
  const auto own_group = static_cast<gid_t>(::setfsgid(group));
  const auto own_user = static_cast<uid_t>(::setfsuid(user));
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  ::setfsuid(own_user);
  ::setfsgid(own_group);
  return file >= 0 && ::close(file) == 0;
}

// Whoever has a session keyring can read all keys in it, Kerberos tickets among them, so no job may keep the service's.
// PAM's rules may replace the new one, but need not. Where keyrings are missing or forbidden, there is nothing to
// share.
void leave_services_keyring() {
  if (::syscall(SYS_keyctl, kJoinSessionKeyring, nullptr) < 0 && errno != ENOSYS && errno != EPERM) {
    throw std::system_error(errno, std::generic_category(), "cannot give it a keyring of its own");
  }
}

// The audit log would otherwise put the job down to whoever started the service. Not every system allows the change.
void set_login_user(uid_t user) {
  const int file = ::open("/proc/self/loginuid", O_WRONLY | O_CLOEXEC);
  if (file < 0) return;
  ::dprintf(file, "%u", user);
  ::close(file);
}

}  // namespace

class Account::Session {
 public:
  explicit Session(const std::string& user) {
    const pam_conv conversation{converse, this};
    check(PAM(start)(kPamService, user.c_str(), &conversation, &handle_));
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  ~Session() {
    if (open_) {
      close_session_(handle_, PAM_SILENT);
      set_credentials_(handle_, PAM_DELETE_CRED | PAM_SILENT);
    }
    end_(handle_, status_);
  }

  void admit(const tessera_logon& request) {
    check(PAM(set_item)(handle_, PAM_RUSER, request.caller));
    check(PAM(set_item)(handle_, PAM_RHOST, request.origin));
    check(PAM(set_item)(handle_, PAM_TTY, "smpd"));
    if (request.password != nullptr) {
      password_ = request.password;
      const int status = PAM(authenticate)(handle_, PAM_DISALLOW_NULL_AUTHTOK);
      password_ = nullptr;
      check(status, status == PAM_AUTHINFO_UNAVAIL ? "" : kPasswordRefused);
    }
    check(PAM(acct_mgmt)(handle_, 0));
  }

  void open() {
    check(set_credentials_(handle_, PAM_ESTABLISH_CRED));
    check(PAM(open_session)(handle_, 0));
    open_ = true;
  }

  // The given ones, and what the modules have added or changed.
  std::vector<std::string> variables(const std::vector<std::string>& given) {
    for (const std::string& variable : given) {
      const std::string name = variable.substr(0, variable.find('='));
      if (PAM(getenv)(handle_, name.c_str()) == nullptr) check(PAM(putenv)(handle_, variable.c_str()));
    }
    std::vector<std::string> all;
    char** list = PAM(getenvlist)(handle_);
    for (char** variable = list; variable != nullptr && *variable != nullptr; ++variable) {
      all.emplace_back(*variable);
      std::free(*variable);
    }
    std::free(list);
    return all;
  }

 private:
  // Gives the password when asked for something hidden, and keeps what the modules would have told the user.
  static int converse(int count, const pam_message** messages, pam_response** answers, void* context) {
    auto& session = *static_cast<Session*>(context);
    for (const pam_message** message = messages; message != messages + count; ++message) {
      const int style = (*message)->msg_style;
      if (style == PAM_PROMPT_ECHO_ON || (style == PAM_PROMPT_ECHO_OFF && session.password_ == nullptr)) {
        return PAM_CONV_ERR;
      }
      if (style == PAM_ERROR_MSG) session.complaint_ = (*message)->msg;
    }
    *answers = static_cast<pam_response*>(std::calloc(static_cast<std::size_t>(count), sizeof(pam_response)));
    if (*answers == nullptr) return PAM_BUF_ERR;
    for (int index = 0; index < count; ++index) {
      if (messages[index]->msg_style == PAM_PROMPT_ECHO_OFF) (*answers)[index].resp = ::strdup(session.password_);
    }
    return PAM_SUCCESS;
  }

  void check(int status, std::string_view ending = "") {
    status_ = status;
    if (status == PAM_SUCCESS) return;
    complaint_.erase(complaint_.find_last_not_of(".\n") + 1);
    throw std::runtime_error((complaint_.empty() ? PAM(strerror)(handle_, status) : complaint_).append(ending));
  }

  // Found beforehand, since a destructor may not throw.
  decltype(&pam_close_session) close_session_ = PAM(close_session);
  decltype(&pam_setcred) set_credentials_ = PAM(setcred);
  decltype(&pam_end) end_ = PAM(end);

  pam_handle_t* handle_ = nullptr;
  int status_ = PAM_SUCCESS;
  bool open_ = false;
  const char* password_ = nullptr;
  std::string complaint_;
};

Account::Account(plugin::Host /*host*/, const tessera_logon& request) {
  // The entry lasts only until a module looks somebody up.
  const passwd& entry = permitted_entry(request);
  user_ = entry.pw_uid;
  group_ = entry.pw_gid;
  home_ = entry.pw_dir;
  const std::string name = entry.pw_name;
  const std::string shell = entry.pw_shell;

  leave_services_keyring();
  session_ = std::make_unique<Session>(name);
  session_->admit(request);
  if (::initgroups(name.c_str(), group_) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot take on its groups");
  }
  set_login_user(user_);
  session_->open();
  variables_ = session_->variables(
      {"HOME=" + home_, "USER=" + name, "LOGNAME=" + name, "SHELL=" + shell, "PATH=/usr/local/bin:/usr/bin:/bin"});
  // The file that the service was started with is this node's, for its ranks too.
  if (const char* named = std::getenv("TESSERA_CONFIG"); named != nullptr && can_read(user_, group_, named)) {
    variables_.push_back("TESSERA_CONFIG=" + std::filesystem::absolute(named).string());
  }
  for (std::string& variable : variables_) environment_.push_back(variable.data());
  environment_.push_back(nullptr);
}

Account::~Account() = default;

// The C library's setresuid would also change any thread that a module has started in the parent.
bool Account::enter() const {
  if (::syscall(SYS_setresgid, group_, group_, group_) != 0 || ::syscall(SYS_setresuid, user_, user_, user_) != 0 ||
      ::getuid() != user_) {
    return false;
  }
  // As in any login, the user's own keys are within the session's reach.
  ::syscall(SYS_keyctl, kLinkKey, kUserKeyring, kSessionKeyring);
  return ::chdir(home_.c_str()) == 0 || ::chdir("/") == 0;
}

}  // namespace tessera::launcher_posix
