#include "manager/smpd/control/settings_text.hpp"

#include <gtest/gtest.h>

#include "core/config/settings_file.hpp"
#include "manager/smpd/control/operands.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

std::string with_ports(const std::string& text, const std::optional<std::string>& value = "1-2") {
  return with_setting(text, "tcp.ports", value, "mpich.yaml");
}

std::string node_list_from(const std::string& line) {
  std::vector<std::string> items;
  for (const NodeEntry& node : parse_node_list(split(line, ' '), "-sethosts")) items.push_back(spelling_of(node));
  return join(items, " ");
}

TEST(SettingsText, ASettingChangesWhereItStands) {
  const std::string text = "# the lab\r\ntcp:\r\n  # the firewall\r\n  ports: any # ask Ada\r\n  rails: [a]\r\n";
  EXPECT_EQ(with_ports(text), "# the lab\r\ntcp:\r\n  # the firewall\r\n  ports: 1-2  # ask Ada\r\n  rails: [a]\r\n");
  EXPECT_EQ(with_ports(text, std::nullopt), "# the lab\r\ntcp:\r\n  # the firewall\r\n  # ask Ada\r\n  rails: [a]\r\n");
}

TEST(SettingsText, ANewSettingGoesToTheEndAndLeavesWithoutATrace) {
  const std::string text = "auth: password\n# tcp:\n#   ports: any\n";
  EXPECT_EQ(with_ports(text), text + "tcp.ports: 1-2\n");
  EXPECT_EQ(with_ports(with_ports(text), std::nullopt), text);
  EXPECT_EQ(with_ports(text, std::nullopt), text);
}

TEST(SettingsText, AListOfSeveralLinesKeepsItsComments) {
  EXPECT_EQ(
      with_setting("smpd:\n  allow_users:\n  - ada # staff\n  - bob\n  port: 1\n", "smpd.allow_users", "a,b", "f"),
      "smpd:\n  allow_users: a,b\n  # staff\n  port: 1\n");
}

TEST(SettingsText, ASectionInBracesIsSpelledOut) {
  EXPECT_EQ(with_ports("tcp: {ports: any, rails: [a, b]} # ours\nauth: password\n"),
            "# ours\ntcp.ports: 1-2\ntcp.rails: a,b\nauth: password\n");
  EXPECT_EQ(with_ports("tcp: {\n  rails: a, ports: any\n}\nauth: password\n", std::nullopt),
            "tcp.rails: a\nauth: password\n");
}

TEST(SettingsText, TheFileIsNeverLeftEmpty) { EXPECT_NE(with_ports("tcp.ports: any\n", std::nullopt), ""); }

TEST(SettingsText, AValueStaysOneValue) {
  for (const char* value : {"", "null", "a # b", "x\nsmpd.allow_root: true", "[a, b]", "\"", "*a", "C:\\Тайна", "~"}) {
    const auto assignments = parse_settings_file(with_ports("tcp:\n  ports: any\n", value), "f");
    ASSERT_EQ(assignments.size(), 1U) << value;
    EXPECT_EQ(assignments[0].value, value);
  }
}

TEST(SettingsText, AChangeThatWouldTouchAnotherSettingIsRefused) {
  EXPECT_THROW(with_ports("tcp:\n  ports: &same any\nnames.folder: *same\n"), ConfigError);
}

TEST(TypedNodeList, TakesRangesAndTheCountedForm) {
  EXPECT_EQ(node_list_from("pc[01,03-04]:4,a b:2"), "pc01:4 pc03:4 pc04:4 a b:2");
  EXPECT_EQ(node_list_from("3 a 1 b fd00::5 2"), "a:1 b [fd00::5]:2");
}

TEST(TypedNodeList, ANumberIsNoHost) {
  for (const char* line : {"a 2 b 2", "3 a 1 b 2", "2", "a,2:4", "pc[2-1"})
    EXPECT_THROW(node_list_from(line), ConfigError) << line;
}

}  // namespace
}  // namespace tessera::manager
