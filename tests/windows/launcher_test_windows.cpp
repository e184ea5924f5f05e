#include <gtest/gtest.h>
#include <tessera/windows_command.hpp>
#include <tessera/windows_security.hpp>

#include <shellapi.h>

#include <map>
#include <random>
#include <vector>

#include <tessera/windows_program.hpp>
#include "plugins/launcher-winsvc/account.hpp"
#include "plugins/launcher-winsvc/exit_cause.hpp"
#include "plugins/launcher-winsvc/spawn.hpp"
#include "protocol/refused_password.hpp"

namespace tessera::winsvc {
namespace {

using namespace std::string_literals;

std::wstring line_of(const std::vector<std::string>& words) {
  std::vector<const char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(word.c_str());
  pointers.push_back(nullptr);
  return windows::command_line(words.front(), pointers.data());
}

TEST(CommandLine, WindowsSplitsItIntoTheSameArguments) {
  const std::vector<std::string> pieces{" ", "\t", "\"", "\\", "a", "ж", "*", "%", "𝛑"};
  std::mt19937 random(4);
  for (int round = 0; round < 2000; ++round) {
    std::vector<std::string> words(1 + random() % 5);
    for (std::string& word : words) {
      for (unsigned length = random() % 6; length > 0; --length) word += pieces[random() % pieces.size()];
    }
    words.front() = R"(C:\Program Files\программа.exe)";
    int count = 0;
    const windows::Local<wchar_t*> split(CommandLineToArgvW(line_of(words).c_str(), &count));
    std::vector<std::string> arrived(count);
    for (int i = 0; i < count; ++i) arrived[i] = windows::utf8(split.get()[i]);
    ASSERT_EQ(arrived, words);
  }
}

TEST(CommandLine, RefusesWhatCouldNotArriveUnchanged) {
  EXPECT_EQ(line_of({"run.BAT", "two words"}), LR"("run.BAT" "two words")");
  EXPECT_THROW(line_of({"run.BAT", "a&b"}), std::runtime_error);
  EXPECT_THROW(line_of({"run.exe", std::string(40'000, 'a')}), std::runtime_error);
}

TEST(EnvironmentBlock, IsSortedAndHasEachNameOnce) {
  const std::array<const char*, 5> variables{"zed=1", "Path=old", "PATH=new=er", "SYSTEMROOT=C:", nullptr};
  EXPECT_EQ(windows::environment_block(variables.data()), L"PATH=new=er\0SYSTEMROOT=C:\0zed=1\0\0"s);
  EXPECT_TRUE(windows::environment_block(&variables.back()).starts_with(L"SystemRoot="));
}

TEST(ExitCause, TellsCrashesFromChosenCodes) {
  EXPECT_EQ(explain_exit_code(300).status, 300);
  EXPECT_EQ(explain_exit_code(0xFFFFFFFF).words, "");
  EXPECT_EQ(explain_exit_code(0xC0000005).status, 139);
  EXPECT_EQ(explain_exit_code(0xC0001234).words, "an exception (0xC0001234)");
}

TEST(ProgramFile, ListsImportsAndSurvivesOtherFiles) {
  using windows::ProgramFile;
  const ProgramFile ours = ProgramFile::read(windows::module_file(nullptr));
  EXPECT_FALSE(ours.is_32_bit);
  EXPECT_TRUE(ours.needs("Kernel32.DLL"));
  EXPECT_EQ(windows::find_missing_dll(windows::module_file(nullptr), L""), std::nullopt);
  EXPECT_TRUE(ProgramFile::read(windows::wide(__FILE__)).imports.empty());
  EXPECT_TRUE(ProgramFile::read(L"no such file").imports.empty());
}

// Whoever it lets in gets this process's own logon.
class FakeLogons : public LogonSystem, public testing::Test {
 protected:
  DWORD log_on(const wchar_t* user, const wchar_t* domain, const wchar_t* password, DWORD kind,
               HANDLE* token) override {
    asked_for_ = (domain != nullptr ? domain : L"(none)") + L"|"s + user;
    kinds_.push_back(kind);
    if (password != L"пароль"s) return ERROR_LOGON_FAILURE;
    if (refusals_.contains(kind)) return refusals_[kind];
    return OpenProcessToken(GetCurrentProcess(), TOKEN_ALL_ACCESS, token) ? ERROR_SUCCESS : GetLastError();
  }
  Profile find_profile(HANDLE /*token*/) override { return known_profile_; }
  DWORD load_profile(HANDLE /*token*/, Profile wanted, HANDLE* profile) override {
    if (wanted.roaming_path.ends_with(L"gone")) return ERROR_BAD_NETPATH;
    loaded_ = wanted.name + L'|' + wanted.roaming_path;
    *profile = &profiles_;
    ++profiles_;
    return ERROR_SUCCESS;
  }
  void unload_profile(HANDLE /*token*/, HANDLE /*profile*/) override { --profiles_; }
  bool is_network_logon(HANDLE /*token*/) override { return is_from_network_; }
  bool is_local_system(HANDLE /*token*/) override { return is_system_; }

  static tessera_logon request(const char* user, const char* password, HANDLE token = INVALID_HANDLE_VALUE) {
    return {.size = sizeof(tessera_logon),
            .user = user,
            .password = password,
            .token = windows::as_number(token),
            .allow_root = 1};
  }

  std::string refusal(const tessera_logon& logon) {
    try {
      const Account account(*this, logon);
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "";
  }

  static DWORD exit_code_under(const Account& account) {
    const std::array<const char*, 4> arguments{"cmd", "/c", "if defined USERPROFILE exit 7", nullptr};
    const Tree tree = start_tree({.size = sizeof(tessera_spawn_request),
                                  .program = R"(C:\Windows\System32\cmd.exe)",
                                  .arguments = arguments.data(),
                                  .standard = {TESSERA_NO_HANDLE, TESSERA_NO_HANDLE, TESSERA_NO_HANDLE},
                                  .shared = TESSERA_NO_HANDLE,
                                  .account = reinterpret_cast<const tessera_account*>(&account)});
    WaitForSingleObject(tree.process.get(), INFINITE);
    DWORD code = 0;
    GetExitCodeProcess(tree.process.get(), &code);
    return code;
  }

  std::wstring asked_for_;
  std::vector<DWORD> kinds_;
  std::map<DWORD, DWORD> refusals_;
  Profile known_profile_;
  std::wstring loaded_;
  int profiles_ = 0;
  bool is_from_network_ = false;
  bool is_system_ = false;
};

TEST_F(FakeLogons, EachFormOfNameReachesItsDomain) {
  for (const auto& [name, parts] : std::map<std::string, std::wstring>{
           {"аня", L".|аня"}, {"LAB\\ann", L"LAB|ann"}, {"ann@lab.example", L"(none)|ann@lab.example"}}) {
    EXPECT_EQ(refusal(request(name.c_str(), "пароль")), "");
    EXPECT_EQ(asked_for_, parts);
  }
}

TEST_F(FakeLogons, ChildRunsWithTheAccountsVariablesWhileItsProfileIsLoaded) {
  {
    const Account account(*this, request("ann", "пароль"));
    EXPECT_EQ(profiles_, 1);
    EXPECT_EQ(exit_code_under(account), 7);
  }
  EXPECT_EQ(profiles_, 0);
}

TEST_F(FakeLogons, WrongPasswordIsTriedOnceAndGivesTheSystemsReason) {
  EXPECT_EQ(refusal(request("ann", "wrong")), windows::reason(ERROR_LOGON_FAILURE).append(kPasswordRefused));
  EXPECT_EQ(kinds_.size(), 1);
}

TEST_F(FakeLogons, NodeThatReachesNoDomainControllerDoesNotBlameThePassword) {
  refusals_ = {{LOGON32_LOGON_INTERACTIVE, ERROR_NO_LOGON_SERVERS}};
  EXPECT_EQ(refusal(request("ann", "пароль")), windows::reason(ERROR_NO_LOGON_SERVERS));
}

TEST_F(FakeLogons, ProfileHasTheAccountsShortNameAndRoamsIfItCan) {
  const auto loaded_for = [this](Profile known) {
    known_profile_ = std::move(known);
    EXPECT_EQ(refusal(request("ann.lee@lab.example", "пароль")), "");
    return loaded_;
  };
  EXPECT_EQ(loaded_for({}), L"ann.lee|");
  EXPECT_EQ(loaded_for({L"ann", LR"(\\files\ann)"}), LR"(ann|\\files\ann)");
  EXPECT_EQ(loaded_for({L"ann", LR"(\\files\gone)"}), L"ann|");
}

TEST_F(FakeLogons, CallerWithoutNetworkCredentialsIsLoggedOnWithThePassword) {
  windows::Object ours;
  ASSERT_TRUE(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY | TOKEN_DUPLICATE, ours.receiver()));
  EXPECT_EQ(refusal(request("ann", "пароль", ours.get())), "");
  is_from_network_ = true;
  EXPECT_EQ(refusal(request("ann", nullptr, ours.get())), "");
  EXPECT_TRUE(kinds_.empty());
  EXPECT_EQ(refusal(request("ann", "пароль", ours.get())), "");
  EXPECT_EQ(kinds_.size(), 1);
}

TEST_F(FakeLogons, OnlyLogonsThatKeepNetworkCredentialsAreTried) {
  refusals_ = {{LOGON32_LOGON_INTERACTIVE, ERROR_LOGON_TYPE_NOT_GRANTED},
               {LOGON32_LOGON_BATCH, ERROR_LOGON_TYPE_NOT_GRANTED}};
  EXPECT_EQ(refusal(request("ann", "пароль")), "");
  EXPECT_EQ(kinds_.back(), LOGON32_LOGON_NETWORK_CLEARTEXT);
  refusals_[LOGON32_LOGON_NETWORK_CLEARTEXT] = ERROR_LOGON_TYPE_NOT_GRANTED;
  EXPECT_EQ(refusal(request("ann", "пароль")), windows::reason(ERROR_LOGON_TYPE_NOT_GRANTED));
  EXPECT_EQ(std::ranges::count(kinds_, LOGON32_LOGON_NETWORK), 0);
}

TEST_F(FakeLogons, VouchingIsNotEnoughAndTheRefusalSaysWhatIs) {
  const std::string text = refusal(request("ann", nullptr));
  EXPECT_NE(text.find("mpiexec -register"), std::string::npos);
  EXPECT_NE(text.find("-pwdfile"), std::string::npos);
}

TEST_F(FakeLogons, LocalCallerNeedsNoPasswordButIsNeverSystem) {
  windows::Object ours;
  ASSERT_TRUE(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY | TOKEN_DUPLICATE, ours.receiver()));
  EXPECT_EQ(exit_code_under(Account(*this, request("ann", nullptr, ours.get()))), 7);
  EXPECT_TRUE(kinds_.empty());

  is_system_ = true;
  EXPECT_EQ(refusal(request("ann", nullptr, ours.get())), "jobs never run as SYSTEM");
  EXPECT_EQ(refusal(request("ann", "пароль")), "jobs never run as SYSTEM");
  EXPECT_EQ(profiles_, 0);
}

}  // namespace
}  // namespace tessera::winsvc
