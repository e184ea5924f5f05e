#include <fmt/format.h>
#include <tessera/transport.h>

#include <boost/dll/shared_library.hpp>
#include <forward_list>
#include <mutex>
#include <span>

#include "core/plugin/loader_error.hpp"
#include "core/plugin/plugins.hpp"
#include "support/paths.hpp"

namespace tessera {
namespace {

constexpr const char* kEntry = "tessera_plugin_entry";

void keep_loaded(boost::dll::shared_library library) {
  static std::mutex mutex;
  // Never destroyed: a program may call MPI from its own exit handlers.
  static auto& libraries = *new std::forward_list<boost::dll::shared_library>;
  const std::lock_guard lock(mutex);
  libraries.push_front(std::move(library));
}

bool is_complete(const tessera_setting& setting) {
  return setting.name != nullptr && setting.unit != nullptr && setting.default_value != nullptr &&
         setting.help != nullptr;
}

bool is_complete(const tessera_plugin& plugin) {
  if (plugin.size < sizeof plugin || plugin.kind == nullptr || plugin.name == nullptr || plugin.summary == nullptr)
    return false;
  if (plugin.setting_count != 0 && plugin.settings == nullptr) return false;
  return std::all_of(plugin.settings, plugin.settings + plugin.setting_count,
                     [](const auto& setting) { return is_complete(setting); });
}

void check_transport(const tessera_plugin& plugin) {
  const auto calls = full_table<tessera_transport>(plugin);
  if (!(calls.open && calls.close && calls.address && calls.reaches && calls.connect && calls.reserve && calls.commit &&
        calls.poll && calls.arm && calls.disarm)) {
    throw ConfigError("its table lacks members that are not optional");
  }
  const std::span table(reinterpret_cast<const std::byte*>(&plugin), plugin.size);
  const auto after_send = table.subspan(std::min(table.size(), offsetof(tessera_transport, disconnect)));
  if (plugin.minor == 0 && std::ranges::count(after_send, std::byte{}) != std::ssize(after_send)) {
    throw ConfigError(
        "it was built for version 1.0 of the plugin interface, whose optional calls after `send` have changed. Port it "
        "as CHANGELOG.md says, and build it again");
  }
  if ((calls.get || calls.put) && !(calls.register_memory && calls.disconnect)) {
    throw ConfigError("it has get or put, but lacks register_memory or disconnect");
  }
  if (!calls.register_memory != !calls.deregister_memory) {
    throw ConfigError("it has only one of register_memory and deregister_memory");
  }
}

}  // namespace

const tessera_plugin& open_plugin(const std::string& path) {
  const std::filesystem::path file = to_path(absolute_path(path));
  boost::dll::shared_library library;
  try {
    // With a full path nothing is searched, and the flag only keeps Boost from taking a network path for a relative
    // one.
    library.load(file, boost::dll::load_mode::rtld_now | boost::dll::load_mode::search_system_folders);
  } catch (const std::system_error& error) {
    throw ConfigError(fmt::format("it cannot be loaded ({})", loader_error(file, error.code())));
  }
  if (!library.has(kEntry)) throw ConfigError(fmt::format("it is not a Tessera plugin: it has no function {}", kEntry));

  const tessera_plugin* plugin = library.get<const tessera_plugin*()>(kEntry)();
  if (plugin == nullptr) throw ConfigError(fmt::format("its {} gave no table", kEntry));
  if (plugin->major != TESSERA_PLUGIN_MAJOR) {
    throw ConfigError(
        fmt::format("it was built for version {} of the plugin interface, and this Tessera has version {}",
                    plugin->major, TESSERA_PLUGIN_MAJOR));
  }
  if (!is_complete(*plugin)) throw ConfigError("its table lacks members that are not optional");
  if (plugin->kind == std::string_view("transport")) check_transport(*plugin);
  if (const std::string stem = fmt::format("{}-{}", plugin->kind, plugin->name); stem != to_utf8(file.stem())) {
    throw ConfigError(fmt::format("it holds the {} \"{}\", so its file must be named {}{}", plugin->kind, plugin->name,
                                  stem, to_utf8(file.extension())));
  }
  keep_loaded(std::move(library));
  return *plugin;
}

}  // namespace tessera
