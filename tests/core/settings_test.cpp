#include "core/config/settings.hpp"

#include <gtest/gtest.h>

#include <random>

#include "core/config/open_mpi_keys.hpp"
#include "core/config/settings_file.hpp"
#include "support/os/environment.hpp"
#include "tests/core/complaint.hpp"

namespace tessera {
namespace {

using Source = Assignment::Source;

constexpr const char* kSample =
    "transport: [shm, tcp]\n"
    "nodes:\n"
    "  - alpha   # a comment\n"
    "  - {host: beta, slots: 4}\n"
    "smpd: {port: 9000, allow_root: true}\n"
    "eager:\n"
    "  budget: 3MiB\n";

Settings from_file(const std::string& text) {
  Settings settings(parse_settings_file(text, "f.yaml"));
  settings.reject_unclaimed();
  return settings;
}

std::string values_in(const Settings& settings) {
  std::string text;
  for (const Setting& setting : settings.all()) text += setting.name + '=' + setting.text + '\n';
  return text;
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string mapped(const std::vector<Override>& flags) {
  std::string text;
  for (const Assignment& assignment : assignments_from_flags(flags)) text += assignment.name + '=' + assignment.value;
  return text;
}

TEST(Settings, FileGivesValuesAndTheirLines) {
  const Settings settings = from_file(kSample);
  EXPECT_EQ(settings.list("transport"), (std::vector<std::string>{"shm", "tcp"}));
  EXPECT_EQ(settings.number("smpd.port"), 9000);
  EXPECT_TRUE(settings.flag("smpd.allow_root"));
  EXPECT_EQ(settings.number("eager.budget"), 3 << 20);
  EXPECT_EQ(settings.origin("eager.budget"), "f.yaml:7");
  EXPECT_EQ(settings.origin("wait.spin"), "default");
  ASSERT_EQ(settings.nodes().size(), 2U);
  EXPECT_EQ(settings.nodes()[1].host, "beta");
  EXPECT_EQ(settings.nodes()[1].slots, 4);
}

TEST(Settings, FlagBeatsVariableBeatsLaterFileBeatsEarlierFile) {
  std::vector<Assignment> given{{Source::flag, "smpd.port", "4", "flag"},
                                {Source::variable, "TESSERA_SMPD_PORT", "3", "variable"},
                                {Source::file, "smpd.port", "1", "installation"},
                                {Source::file, "smpd.port", "2", "user"}};
  for (const int winner : {4, 3, 2}) {
    EXPECT_EQ(Settings(given).number("smpd.port"), winner);
    given.erase(given.begin());
  }
}

TEST(Settings, GuardStaysOnWhoeverSwitchesItOffAndEvenIfItsFileIsReplaced) {
  static constexpr tessera_setting kSpecs[] = {{"guard", TESSERA_SETTING_GUARD, "", "false", ""},
                                               {"plain", TESSERA_SETTING_BOOLEAN, "", "false", ""}};
  Settings settings({{Source::flag, "x.guard", "off", "--mca"},
                     {Source::variable, "TESSERA_X_GUARD", "0", "variable"},
                     {Source::replaced_file, "x.guard", "yes", "f.yaml:1"},
                     {Source::replaced_file, "x.plain", "yes", "f.yaml:2"},
                     {Source::replaced_file, "unknown", "yes", "f.yaml:3"}});
  settings.declare("x", kSpecs);
  EXPECT_TRUE(settings.flag("x.guard"));
  EXPECT_EQ(settings.origin("x.guard"), "f.yaml:1");
  EXPECT_FALSE(settings.flag("x.plain"));
  EXPECT_TRUE(settings.unclaimed().empty());
}

TEST(Settings, BadValueIsReportedEvenWhenAnotherWins) {
  EXPECT_COMPLAINT(
      Settings({{Source::file, "smpd.port", "http", "f.yaml:3"}, {Source::flag, "smpd.port", "1", "flag"}}),
      "f.yaml:3: smpd.port must be a port");
}

TEST(Settings, FileAsPeopleSaveItMeansTheSame) {
  const std::string clean = values_in(from_file(kSample));
  const std::string sample = kSample;
  for (const std::string& text :
       {replaced(sample, "\n", "\r\n"), replaced(sample, "\n", "\r"), "\xEF\xBB\xBF" + sample,
        replaced(sample, "\n", "  \n\n"), "---\n" + sample, replaced(sample, "smpd", "SMPD"),
        replaced(sample, "true", "Yes"), replaced(sample, "9000", "\"9000\""), sample.substr(0, sample.size() - 1),
        replaced(sample, "eager:\n  budget", "eager.budget"), replaced(sample, "[shm, tcp]", "shm, tcp"),
        replaced(sample, "{host: beta, slots: 4}", "beta:4"), replaced(sample, " ", "\xC2\xA0"),
        replaced(sample, "\nsmpd", "\n\xEF\xBB\xBFsmpd")}) {
    EXPECT_EQ(values_in(from_file(text)), clean) << text;
  }
  EXPECT_EQ(values_in(from_file("")), values_in(from_file("# nothing\nsmpd:\n")));
}

TEST(Settings, Utf16KeepsBytesThatWouldBeInvisibleInUtf8) {
  const std::u16string text = u"\uFEFFplugin_path: /\uA0C2\r\n";
  const Settings settings = from_file({reinterpret_cast<const char*>(text.data()), text.size() * sizeof text[0]});
  EXPECT_TRUE(settings.text("plugin_path").ends_with("/\xEA\x83\x82")) << settings.text("plugin_path");
}

TEST(Settings, TildeIsTheHomeFolder) {
  const Settings settings = from_file("names.folder: ~/names\nplugin_path: [~/a, b~/c]");
  const std::string home = home_folder().value_or("~");
  EXPECT_EQ(settings.text("names.folder"), home + "/names");
  EXPECT_EQ(settings.list("plugin_path"), (std::vector<std::string>{home + "/a", "b~/c"}));
}

TEST(Settings, MistakeInAFileNamesItsLine) {
  EXPECT_COMPLAINT(from_file("\ntrasport: tcp"),
                   "f.yaml:2: there is no setting \"trasport\". Did you mean \"transport\"?");
  EXPECT_COMPLAINT(from_file("smpd:\n  port: 70000"), "f.yaml:2: smpd.port must be a port");
  EXPECT_COMPLAINT(from_file("smpd:\n  allow_root: maybe"), "f.yaml:2: smpd.allow_root must be true or false");
  EXPECT_COMPLAINT(from_file("eager: {budget: 99999999999GiB}"), "must be a number of bytes");
  EXPECT_COMPLAINT(from_file("wait: {spin: -1}"), "not negative");
  EXPECT_COMPLAINT(from_file("auth: a\nauth: b"), "f.yaml:2: auth is already set at f.yaml:1");
  EXPECT_COMPLAINT(from_file("transport: [shm"), "f.yaml:1: a bracket or a brace on this line is never closed");
  EXPECT_COMPLAINT(from_file("transport:tcp"), "with a space after the colon");
  EXPECT_COMPLAINT(from_file("smpd:\n  port:1"), "f.yaml:1: below smpd go lines of the form");
  EXPECT_COMPLAINT(from_file("smpd.allow_users:\n  -ada\n  -bob"), "f.yaml:2: an item of a list needs a space");
  EXPECT_COMPLAINT(from_file("smpd:\n\tport: 1"), "Indent with spaces");
  EXPECT_COMPLAINT(from_file("nodes:\n- a\n- {host: b, slot: 2}"), "f.yaml:3: a node has no \"slot\". Did you mean");
  EXPECT_COMPLAINT(from_file("nodes: [a:0]"), "the slots of node \"a\"");
}

TEST(Settings, HugeOrEndlessStructureIsRefused) {
  EXPECT_COMPLAINT(from_file("a: " + std::string(100'000, '[')), "nested too deeply");
  EXPECT_COMPLAINT(from_file("a: &loop {b: *loop}"), "nested too deeply");
  EXPECT_COMPLAINT(from_file("{auth: a}\n, launcher: b"), "f.yaml:2: this is not valid YAML");
  std::string many;
  for (int i = 0; i < 2000; ++i) many += "key" + std::to_string(i) + ": 1\n";
  EXPECT_COMPLAINT(from_file(many), "at most 1000 settings");
}

TEST(Settings, DamagedFileIsReadOrRefusedByName) {
  constexpr std::string_view kAlphabet = " \n\t:,-[]{}#&*!?|>'\"%@a0\xff";
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string text = kSample;
    for (std::size_t edits = 1 + random() % 4; edits > 0; --edits) {
      text.replace(random() % text.size(), random() % 3, random() % 2, kAlphabet[random() % kAlphabet.size()]);
    }
    const std::string complaint = complaint_of([&] { from_file(text); });
    ASSERT_TRUE(complaint == "no complaint" || complaint.starts_with("f.yaml:")) << text << complaint;
  }
}

TEST(Settings, VariableIsRejectedOnlyIfItIsNearlyASetting) {
  const auto check = [](const char* name) { Settings({{Source::variable, name, "1", name}}).reject_unclaimed(); };
  EXPECT_NO_THROW(check("TESSERA_MY_OWN_BUSINESS"));
  EXPECT_COMPLAINT(check("TESSERA_TRANSPORTS"), "Did you mean TESSERA_TRANSPORT?");
}

TEST(Settings, FlagsReachRanksAsVariables) {
  const Settings settings(assignments_from_flags({{"wait.spin", "1"}, {"Wait.Spin", "2"}}));
  ASSERT_EQ(settings.override_variables().size(), 1U);
  EXPECT_EQ(settings.override_variables()[0].name, "TESSERA_WAIT_SPIN");
  EXPECT_EQ(settings.override_variables()[0].value, "2");
}

TEST(Settings, OpenMpiKeysBecomeOursOrAreIgnored) {
  EXPECT_EQ(mapped({{"btl", "tcp,self,vader"}}), "transport=shm,tcp");
  EXPECT_EQ(mapped({{"btl", "^sm"}}), "transport=^shm");
  EXPECT_EQ(mapped({{"btl_tcp_if_exclude", "lo,docker0"}}), "tcp.interfaces=^lo,docker0");
  EXPECT_EQ(mapped({{"btl_tcp_port_range_v4", "10"}, {"btl_tcp_port_min_v4", "5000"}}), "tcp.ports=5000-5009");
  EXPECT_EQ(mapped({{"btl", "^openib"}, {"pml", "ob1"}}), "");
}

}  // namespace
}  // namespace tessera
