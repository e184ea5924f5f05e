// The program that "mpictl check" runs on each node.
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <ctime>

#include "core/config/doubts.hpp"
#include "core/plugin/plugins.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/protocol/wire.hpp"
#include "tools/mpictl/check/inspection.hpp"

namespace tessera::mpictl {
namespace {

// As a rank reads them, which takes in the user's own file on this node.
void inspect_settings(Inspection& inspection) {
  try {
    Settings settings = Settings::load();
    Plugins plugins(settings);
    const std::vector<const tessera_plugin*> transports = plugins.chosen_transports();
    plugins.check_settings();
    if (std::ranges::any_of(transports,
                            [](const tessera_plugin* each) { return std::string_view(each->name) == "tcp"; }))
      inspection.ports = settings.text("tcp.ports");
    inspection.doubts = doubts_about(settings);
  } catch (const ConfigError& error) {
    inspection.settings_mistake = error.what();
  }
}

void inspect(const std::vector<std::string>& words) {
  Inspection inspection{manager::own_user().name, own_user_number(), std::time(nullptr)};
  inspect_settings(inspection);
  for (std::size_t first = 0; first + 1 < words.size(); first += 2)
    inspection.folders.push_back(view_folder(words[first], words[first + 1]));
  fmt::print("{}{}\n", kInspectionMark, boost::algorithm::hex(manager::wire::encode(inspection)));
}

}  // namespace
}  // namespace tessera::mpictl

int main(int count, char** arguments) {
  try {
    tessera::mpictl::inspect({arguments + 1, arguments + count});
    return 0;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
