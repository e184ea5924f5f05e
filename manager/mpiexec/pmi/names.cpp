#include "manager/mpiexec/pmi/names.hpp"

#include <string_view>

namespace tessera::manager {
namespace {

pmi::Message answer(std::string_view command, bool succeeded) {
  return pmi::Message(command).add("rc", succeeded ? 0 : 1);
}

}  // namespace

std::optional<pmi::Message> Names::serve(const pmi::Message& request) {
  const std::string service(request.text("service").value_or(""));
  if (request.command() == "publish_name")
    return answer("publish_result", ports_.emplace(service, request.text("port").value_or("")).second);
  if (request.command() == "unpublish_name") return answer("unpublish_result", ports_.erase(service) != 0);
  if (request.command() != "lookup_name") return std::nullopt;
  const auto port = ports_.find(service);
  return port != ports_.end() ? answer("lookup_result", true).add("port", port->second)
                              : answer("lookup_result", false);
}

}  // namespace tessera::manager
