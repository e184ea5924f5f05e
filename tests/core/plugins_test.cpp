#include "core/plugin/plugins.hpp"

#include <gtest/gtest.h>
#include <tessera/transport.h>

#include <filesystem>
#include <fstream>

#include "core/plugin/plugin_host.hpp"
#include "support/paths.hpp"
#include "support/text.hpp"
#include "tests/core/complaint.hpp"

namespace tessera {
namespace {

Settings flagged(const std::vector<Override>& flags) {
  std::vector<Assignment> assignments;
  for (const Override& flag : flags) {
    assignments.push_back({Assignment::Source::flag, flag.key, flag.value, "--mca " + flag.key});
  }
  return Settings(assignments);
}

std::string transports_for(const std::string& choice, const std::string& folder = "") {
  Settings settings = flagged({{"transport", choice}, {"plugin_path", folder}});
  std::vector<std::string> names;
  for (const tessera_plugin* plugin : Plugins(settings).chosen_transports()) names.emplace_back(plugin->name);
  return join(names, " ");
}

TEST(Plugins, TransportsComeInTheOrderListed) {
  EXPECT_EQ(transports_for("shm,tcp"), "shm tcp");
  EXPECT_EQ(transports_for("[TCP, shm, tcp]"), "tcp shm");
}

TEST(Plugins, CaretLeavesTransportsOut) {
  EXPECT_EQ(transports_for("^shm"), "tcp");
  EXPECT_COMPLAINT(transports_for("^shm,tcp"), "this leaves no transport");
  EXPECT_COMPLAINT(transports_for("shm,^tcp"), "list either");
}

TEST(Plugins, UnknownNameGetsTheNearestSpellingAndTheList) {
  EXPECT_COMPLAINT(transports_for("tpc"),
                   "--mca transport: there is no transport \"tpc\". Did you mean \"tcp\"? Found: ");
  EXPECT_COMPLAINT(transports_for("tpc"), "shm, tcp.");
  EXPECT_COMPLAINT(transports_for("^shn"), "Did you mean \"shm\"?");
  EXPECT_COMPLAINT(transports_for("x/../transport-shm"), "there is no transport");
}

TEST(Plugins, OlderTableLoadsWithItsMissingCallsNull) {
  Settings settings = flagged({{"transport", "older"}, {"plugin_path", ODD_PLUGINS}});
  const auto table = full_table<tessera_transport>(*Plugins(settings).chosen_transports().at(0));
  EXPECT_NE(table.disarm, nullptr);
  EXPECT_EQ(table.send, nullptr);
  EXPECT_EQ(table.share, nullptr);
  EXPECT_EQ(settings.number("older.depth"), 7);
}

TEST(Plugins, TransportOfVersionOneLoadsOnlyWithNoCallBeyondSend) {
  Settings settings = flagged({{"transport", "sending"}, {"plugin_path", ODD_PLUGINS}});
  const auto table = full_table<tessera_transport>(*Plugins(settings).chosen_transports().at(0));
  EXPECT_NE(table.send, nullptr);
  EXPECT_EQ(table.disconnect, nullptr);
  EXPECT_COMPLAINT(transports_for("lending", ODD_PLUGINS), "built for version 1.0 of the plugin interface");
}

TEST(Plugins, RefusalNamesThePluginAndTheReason) {
  EXPECT_COMPLAINT(transports_for("future", ODD_PLUGINS), "the transport \"future\" (" ODD_PLUGINS);
  EXPECT_COMPLAINT(transports_for("future", ODD_PLUGINS), "built for version 2 of the plugin interface");
  EXPECT_COMPLAINT(transports_for("hollow", ODD_PLUGINS), "lacks members");
  EXPECT_COMPLAINT(transports_for("keyless", ODD_PLUGINS), "lacks register_memory");
  EXPECT_COMPLAINT(transports_for("misnamed", ODD_PLUGINS), "must be named transport-other");
  EXPECT_COMPLAINT(transports_for("alien", ODD_PLUGINS), "not a Tessera plugin");
}

TEST(Plugins, FileThatIsNoLibraryIsRefusedAndHidesTheInstalledOne) {
  const std::filesystem::path folder = to_path(ODD_PLUGINS) / "junk";
  std::filesystem::create_directories(folder);
  Settings plain = flagged({});
  for (const PluginFile& file : Plugins(plain).survey()) {
    if (file.name == "shm") std::ofstream(folder / to_path(file.path).filename()) << "just text\n";
  }
  EXPECT_COMPLAINT(transports_for("shm", to_utf8(folder)), "is refused: it cannot be loaded");
  EXPECT_EQ(transports_for("tcp", to_utf8(folder)), "tcp");
}

TEST(Plugins, SettingsOfPluginsNotChosenAreStillChecked) {
  const auto check = [](const std::string& key, const std::string& value) {
    Settings settings = flagged({{"transport", "shm"}, {key, value}});
    Plugins(settings).check_settings();
  };
  EXPECT_NO_THROW(check("tcp.ports", "50000-50100"));
  EXPECT_COMPLAINT(check("tcp.ports", "50100-50000"), "--mca tcp.ports: tcp.ports must be");
  EXPECT_COMPLAINT(check("tcp.prots", "any"), "Did you mean \"tcp.ports\"?");
}

TEST(Plugins, SettingOfARefusedPluginGivesTheReasonForTheRefusal) {
  const auto check = [](const std::string& key) {
    Settings settings = flagged({{"plugin_path", ODD_PLUGINS}, {key, "3"}});
    Plugins(settings).check_settings();
  };
  EXPECT_NO_THROW(check("sending.depth"));
  EXPECT_COMPLAINT(check("lending.depth"), "--mca lending.depth: lending.depth cannot be set, since the transport");
  EXPECT_COMPLAINT(check("lending.depth"), "built for version 1.0 of the plugin interface");
  EXPECT_COMPLAINT(check("future.depth"), "built for version 2 of the plugin interface");
  EXPECT_COMPLAINT(check("lendings.depth"), "there is no setting");
}

TEST(Plugins, HostTableServesSettingsAndFacts) {
  const Settings settings = flagged({{"eager.budget", "2MiB"}});
  PluginHost host(settings);
  host.set_fact(TESSERA_FACT_NODE_NAME, "alpha");
  const tessera_host& table = *host.table();
  EXPECT_EQ(table.setting_number(table.context, "eager.budget"), 2 << 20);
  EXPECT_STREQ(table.setting_text(table.context, "transport"), "shm,tcp");
  EXPECT_EQ(table.setting_text(table.context, "no.such"), nullptr);
  EXPECT_STREQ(table.fact(table.context, TESSERA_FACT_NODE_NAME), "alpha");
  EXPECT_EQ(table.fact(table.context, TESSERA_FACT_NODE_ADDRESSES), nullptr);
}

}  // namespace
}  // namespace tessera
