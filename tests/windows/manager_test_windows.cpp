#include <gtest/gtest.h>
#include <tessera/windows.hpp>

#include <map>

#include "core/config/config_error.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/os/console_text_windows.hpp"
#include "manager/os/drives.hpp"
#include "manager/os/power.hpp"
#include "support/os/timer_windows.hpp"

namespace tessera::manager {
namespace {

class FakeDrives : public DriveSystem, public testing::Test {
 protected:
  std::optional<std::string> share_of(const std::string& letter) override {
    return shares_.contains(letter) ? std::optional(shares_[letter]) : std::nullopt;
  }
  std::optional<std::string> connect(const Drive& drive) override {
    if (drive.share.ends_with("closed")) return "Access is denied";
    shares_[drive.letter] = drive.share;
    return std::nullopt;
  }
  void disconnect(const std::string& letter) override { shares_.erase(letter); }

  static std::string text_of(const std::vector<Drive>& drives) {
    std::string text;
    for (const Drive& drive : drives) text += drive.letter + drive.share + (drive.is_required ? "! " : " ");
    return text;
  }

  std::map<std::string, std::string> shares_{{"H:", R"(\\files\home)"}, {"S:", R"(\\files\lab)"}};
};

TEST_F(FakeDrives, MapTakesLettersWithShares) {
  EXPECT_EQ(text_of(parse_drives(R"(z:\\a\общая папка\; Y:\\b\c)")), R"(Z:\\a\общая папка! Y:\\b\c! )");
  for (const char* bad : {"Z", "Z:", R"(Z:\folder)", R"(Z:\\server)", R"(\\a\b)", R"(1:\\a\b)", R"(\\)"}) {
    EXPECT_THROW(parse_drives(bad), ConfigError) << bad;
  }
}

TEST_F(FakeDrives, JobTakesAlongTheDrivesThatItsPathsLieOn) {
  EXPECT_EQ(text_of(drives_for_job(*this, {}, false, {R"(s:\a.exe)", R"(C:\work)", "h"})), R"(S:\\files\lab )");
  EXPECT_EQ(text_of(drives_for_job(*this, parse_drives(R"(S:\\x\y)"), true, {})), R"(S:\\x\y! H:\\files\home )");
}

TEST_F(FakeDrives, AgentUndoesOnlyWhatItHasMapped) {
  const auto before = shares_;
  {
    ConnectedDrives drives(*this);
    EXPECT_EQ(drives.connect({"H:", R"(\\FILES\Home)"}), std::nullopt);
    EXPECT_EQ(drives.connect({"Z:", R"(\\a\b)"}), std::nullopt);
    EXPECT_EQ(share_of("Z:"), R"(\\a\b)");
    EXPECT_EQ(drives.connect({"S:", R"(\\a\b)"}), R"(cannot map S: to \\a\b: that letter stands for \\files\lab.)");
    EXPECT_EQ(drives.connect({"Y:", R"(\\a\closed)"}), R"(cannot map Y: to \\a\closed: Access is denied.)");
  }
  EXPECT_EQ(shares_, before);
}

TEST(ConsoleText, OnlyLinesThatAreNotUtf8AreConverted) {
  EXPECT_EQ(console_text("мир\n\xEC\xE8\xF0\r\nmir", 1251), "мир\nмир\r\nmir");
  const std::string whole = "ж€𝛑\nж€𝛑";
  for (std::size_t cut = 0; cut <= whole.size(); ++cut) {
    EXPECT_EQ(console_text(whole.substr(0, cut), 1251) + console_text(whole.substr(cut), 1251), whole) << cut;
  }
}

TEST(Power, SystemTakesTheRequestToStayAwake) {
  SetThreadExecutionState(ES_CONTINUOUS);
  const Handle request = keep_machine_awake();
  EXPECT_TRUE(request || (SetThreadExecutionState(ES_CONTINUOUS) & ES_SYSTEM_REQUIRED) != 0);
}

TEST(HighResolutionTimer, FiresOnlyWhenItIsDue) {
  EXPECT_EQ(WaitForSingleObject(windows::start_timer(std::chrono::hours(1)).get(), 0), WAIT_TIMEOUT);
  EXPECT_EQ(WaitForSingleObject(windows::start_timer(std::chrono::microseconds(50)).get(), INFINITE), WAIT_OBJECT_0);
}

TEST(NamedPipeEndpoint, BothEndsLearnWhoTheOtherIs) {
  const std::string name = "test-" + std::to_string(GetCurrentProcessId());
  EXPECT_FALSE(connect_locally(name));
  EventLoop loop;
  std::optional<LocalConnection> served;
  const LocalListener listener(loop, name, [&](LocalConnection connection) {
    served = std::move(connection);
    loop.stop();
  });
  for (int round = 0; round < 10; ++round) {
    const std::optional<LocalConnection> client = connect_locally(name);
    ASSERT_TRUE(client);
    EXPECT_TRUE(client->peer.same_as_ours);
    loop.run();
    EXPECT_EQ(user_name(served->peer.id), own_user().name);
    EXPECT_TRUE(served->peer.token);
  }
}

TEST(NamedPipeEndpoint, ANameIsTakenOnlyOnce) {
  if (GetProcAddress(GetModuleHandleW(L"ntdll"), "wine_get_version") != nullptr) {
    GTEST_SKIP() << "Wine ignores FILE_FLAG_FIRST_PIPE_INSTANCE";
  }
  const std::string name = "test-" + std::to_string(GetCurrentProcessId());
  EventLoop loop;
  const LocalListener first(loop, name, nullptr);
  try {
    const LocalListener second(loop, name, nullptr);
    ADD_FAILURE() << "the name was taken twice";
  } catch (const std::system_error& error) {
    EXPECT_EQ(error.code(), std::errc::address_in_use);
  }
}

}  // namespace
}  // namespace tessera::manager
