#include "harness.hpp"

#include <gtest/gtest.h>

#include <cstdio>
#include <span>
#include <string_view>
#include <utility>

namespace tessera::conformance {
namespace {

const tessera_plugin* loaded = nullptr;
Texts given_settings;
Texts given_wrong_settings;

const char* look_up(const Texts& texts, const char* name) {
  const auto found = texts.find(name);
  return found == texts.end() ? nullptr : found->second.c_str();
}

std::int64_t number_in(const std::string& text) {
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  std::size_t digits = 0;
  const std::int64_t count = std::stoll(text, &digits);
  return digits == text.size() ? count : count << 10 * (std::string_view("KMG").find(text[digits]) + 1);
}

TEST(Plugin, DescribesItselfAndEachSetting) {
  const tessera_plugin& plugin = plugin_under_test();
  EXPECT_EQ(plugin.major, TESSERA_PLUGIN_MAJOR);
  for (const char* text : {plugin.kind, plugin.name, plugin.summary}) EXPECT_TRUE(text != nullptr && *text != '\0');
  for (const tessera_setting& setting : std::span(plugin.settings, plugin.setting_count)) {
    ASSERT_TRUE(setting.name != nullptr && setting.unit != nullptr && setting.default_value != nullptr);
    EXPECT_TRUE(setting.help != nullptr && *setting.help != '\0') << setting.name;
  }
}

}  // namespace

const tessera_plugin& plugin_under_test() { return *loaded; }
const Texts& wrong_settings() { return given_wrong_settings; }

TestHost::TestHost(const Texts& settings, Texts facts) : settings_(settings), facts_(std::move(facts)) {
  settings_.insert(given_settings.begin(), given_settings.end());
  for (const tessera_setting& setting : std::span(loaded->settings, loaded->setting_count)) {
    settings_.emplace(std::string(loaded->name) + '.' + setting.name, setting.default_value);
  }
  table_ = {
      sizeof table_,
      this,
      [](void* host, const char* name) { return look_up(static_cast<TestHost*>(host)->settings_, name); },
      [](void* host, const char* name) {
        const char* text = look_up(static_cast<TestHost*>(host)->settings_, name);
        return text != nullptr ? number_in(text) : 0;
      },
      [](void* host, const char* name) { return look_up(static_cast<TestHost*>(host)->facts_, name); },
      [](void*, tessera_log_level level, const char* message) {
        if (level <= TESSERA_LOG_WARNING) std::fprintf(stderr, "%s\n", message);
      },
  };
}

}  // namespace tessera::conformance

int main(int count, char** arguments) {
  using namespace tessera::conformance;
  testing::InitGoogleTest(&count, arguments);
  if (count < 2) {
    std::fprintf(stderr, "usage: %s PLUGIN_FILE [[wrong:]PLUGIN.SETTING=VALUE...] [--gtest_filter=...]\n",
                 arguments[0]);
    return 2;
  }
  for (std::string assignment : std::span(arguments + 2, arguments + count)) {
    constexpr std::string_view kWrong = "wrong:";
    const bool is_wrong = assignment.starts_with(kWrong);
    if (is_wrong) assignment.erase(0, kWrong.size());
    const std::size_t equals = assignment.find('=');
    (is_wrong ? given_wrong_settings : given_settings)[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  try {
    loaded = &load_plugin(arguments[1]);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s is no plugin: %s\n", arguments[1], failure.what());
    return 2;
  }
  return RUN_ALL_TESTS();
}
