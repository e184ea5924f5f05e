#include <gtest/gtest.h>

#include <random>

#include "core/config/settings_file.hpp"
#include "tests/core/complaint.hpp"

namespace tessera {
namespace {

// The error, or else the warning.
std::string said_about(const std::string& text) {
  try {
    Settings(parse_settings_file(text, "f")).reject_unclaimed();
  } catch (const ConfigError& error) {
    return error.what();
  }
  const std::optional<std::string> slip = slip_in_settings_file(text, "f");
  return slip ? "warning: " + *slip : "";
}

TEST(SettingsSlips, EachGetsItsLineAndItsRemedy) {
  const std::pair<const char*, const char*> slips[] = {
      {"hosts: [a, b]", "f:1: there is no setting \"hosts\". Did you mean \"nodes\"?"},
      {"smpd:\n  groups: [a]", "Did you mean \"smpd.allow_users\"?"},
      {"smpd:\nport: 8677", "f:2: there is no setting \"port\". Did you mean \"smpd.port\"? Write that whole name"},
      {"wait:\n  spin: 1\n# smpd:\n  allow_root: true", "Did you mean \"smpd.allow_root\"?"},
      {"smpd:\n  port: 1\n  nodes: [a]", "\"nodes\"? It does not belong below \"smpd\""},
      {"smpd:\n  accounts:\n    Ada.Smith: ada", "f:3: write smpd.accounts as a list of THERE=HERE"},
      {"smpd:\n  accounts:\n  - Ada.Smith: ada", "f:3: write each of smpd.accounts as THERE=HERE"},
      {"smpd.allow_users: {ada, bob}", "\"smpd.allow_users: [a, b]\""},
      {"smpd: {port:1}", "with a space after the colon"},
      {"smpd.link_timeout: 10s", "a whole number of seconds, written without the unit"},
      {"nodes: []\n  - pc01", "f:2: the [] on line 1"},
      {"nodes: []\n- pc01", "f:2: the [] on line 1"},
      {"nodes: [a]\n  - b", "f:2: line 1 has a value already"},
      {"nodes: a b", "commas between"},
      {"nodes: a:2 b:2", "commas between"},
      {"nodes:\n- a: 4", "NAME:SLOTS, without a space"},
      {"nodes:\n- a\n-\n", "this item is empty"},
      {"nodes:\n- a\n-b\nauth: x", "f:3: an item of a list needs a space"},
      {"nodes: [a], b", "f:1: something follows"},
      {"nodes:\n- [fd00::5]:4", "f:2: something follows"},
      {"nodes: []\nnodes: [a]", "Keep one of the two"},
      {"nodes: []\n# smpd:\n#   port: 1\n   allow_root: true", "f:4: this line is indented, but its section is comm"},
      {"auth: password\n smpd.port: 1", "f:2: this line is indented, but line 1 begins no section"},
      {"smpd:\n  port: 1\n    min_uid: 3", "f:3: this line is indented, but line 2"},
      {"smpd:\n    port: 1\n  min_uid: 3", "f:3: this line is indented unlike"},
      {"smpd:\n  port: 1\n\tmin_uid: 3", "f:3: this line has a tab"},
      {"smpd:\n  port=1\n  min_uid: 3", "f:2: write \"name: value\", with a colon and a space, and no equals"},
      {"auth: a\nwait.spin:5\nlauncher: b", "f:2: write \"name: value\", with a space after the colon"},
      {"[smpd]\nport=1", "f:1: a section has no brackets"},
      {"auth: a\n// mine\nlauncher: b", "f:2: a comment starts with #"},
      {"transport: [shm\nauth: a", "f:1: a bracket or a brace on this line is never closed"},
      {"plugin_path: \"C:\\Users\\ada\"", "f:1: between double quotes a backslash"},
      {"plugin_path: *", "single quotes"},
      {"auth: a\nwait.spin=5", "warning: f:2: write \"name: value\""},
      {"names.folder: 'a\nsmpd.allow_users: [ada]\n", "warning: f:1: a quote is not closed"},
      {"names.folder: \"C:\\new\"", "warning: f:1: between double quotes a backslash"}};
  for (const auto& [text, remedy] : slips)
    EXPECT_NE(said_about(text).find(remedy), std::string::npos) << text << "\n" << said_about(text);
}

TEST(SettingsSlips, APasswordIsNeverShown) {
  for (const char* text :
       {"password: hunter2", "Password: [hunter2]", "smpd:\n  phrase: hunter2", "smpd: {phrase:hunter2}",
        "smpd:\n  phrase: {hunter2}", "password:\n  hunter2: x", "password: *hunter2", "password: hunter2: x",
        "password: \"\\hunter2\"", "password: -hunter2", "password=hunter2", "auth: a\npassword:hunter2",
        "auth: a\npassword hunter2\nlauncher: b", "smpd:\n  phrase=hunter2", "auth:\n  secret: hunter2",
        "shared_secret: hunter2", "nodes: [{host: a, password:hunter2}]"}) {
    EXPECT_NE(said_about(text).find("smpd -setphrase"), std::string::npos) << text << "\n" << said_about(text);
    EXPECT_EQ(said_about(text).find("unter2"), std::string::npos) << said_about(text);
  }
}

TEST(SettingsSlips, GoodYamlDrawsNoWarning) {
  for (const char* text :
       {"", "%YAML 1.2\n---\nauth: a\n...\n", "  auth: a\n  launcher: b", "nodes: a,\n  b",
        "nodes:\n  a,\n  b\nauth: a", "nodes:\n  [a,\nb]\nauth: a",
        "nodes:\n- a\n-   host: b\n    slots: 2\n- c\nauth: a", "nodes:\n  -\n    host: a",
        "{\"auth\":\"a\",\n\"smpd\": {\n\t\"port\": 1\n}}",
        "smpd:\n\t# port: [\n  port: 1 # it's\n\nwait:\n    spin: 2", "names.folder: /ada's/a#b[",
        "names.folder: 'it''s # \"'", "names.folder: \"C:\\\\a\\\"\"", "names.folder: C:\\a",
        "names.folder: >\n  a: b\n   c", "smpd: &a\n  port: 1", "nodes: [pc[1-2], '[fd00::5]:4']",
        "smpd.allow_users: [@staff, ada@lab.example]", "smpd.allow_users:\n  - @LAB\\Domain Users\nauth: a"})
    EXPECT_EQ(said_about(text), "") << text;
}

TEST(SettingsSlips, GroupsAndRangesNeedNoQuotesInUtf16Either) {
  const std::u16string text = u"\uFEFFnodes: [pc[1-2]]\r\nsmpd.allow_users: [@staff, a@b]\r\n";
  const Settings settings(parse_settings_file({reinterpret_cast<const char*>(text.data()), 2 * text.size()}, "f"));
  EXPECT_EQ(settings.nodes().size(), 2U);
  EXPECT_EQ(settings.text("smpd.allow_users"), "@staff,a@b");
}

TEST(SettingsSlips, AnyTextIsJudgedByItsLine) {
  constexpr std::string_view kAlphabet = "  \n\n\t::,-[]{}#&|'\"\\@=a";
  std::mt19937 random(1);
  for (int round = 0; round < 20000; ++round) {
    std::string text(random() % 24, ' ');
    for (char& letter : text) letter = kAlphabet[random() % kAlphabet.size()];
    ASSERT_TRUE(slip_in_settings_file(text, "f").value_or("f:").starts_with("f:")) << text;
  }
}

}  // namespace
}  // namespace tessera
