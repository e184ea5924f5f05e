#include "core/plugin/plugin_host.hpp"

#include "core/log/log.hpp"

namespace tessera {

PluginHost::PluginHost(const Settings& settings)
    : settings_(settings),
      table_{
          .size = sizeof(tessera_host),
          .context = this,
          .setting_text = [](void* context, const char* name) noexcept -> const char* {
            const Setting* setting = static_cast<PluginHost*>(context)->settings_.find(name);
            return setting != nullptr ? setting->text.c_str() : nullptr;
          },
          .setting_number = [](void* context, const char* name) noexcept -> std::int64_t {
            const Setting* setting = static_cast<PluginHost*>(context)->settings_.find(name);
            return setting != nullptr ? setting->number : 0;
          },
          .fact = [](void* context, const char* name) noexcept -> const char* {
            const auto& facts = static_cast<PluginHost*>(context)->facts_;
            const auto found = facts.find(name);
            return found != facts.end() ? found->second.c_str() : nullptr;
          },
          .log = [](void*, tessera_log_level level,
                    const char* message) noexcept { log::write(static_cast<log::Level>(level), message); },
      } {}

}  // namespace tessera
