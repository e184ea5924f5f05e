#include "mpi/services/dynamic/names.hpp"

#include <filesystem>
#include <fstream>
#include <map>

#include "core/config/settings.hpp"
#include "core/log/log.hpp"
#include "mpi/base/error.hpp"
#include "mpi/base/stable_hash.hpp"
#include "mpi/engine/job/pmi_client.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/objects/lifecycle.hpp"
#include "support/os/environment.hpp"
#include "support/paths.hpp"

namespace tessera::mpi {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestText = 1024;

// What this process has published, and unpublishes when it finalizes.
std::map<std::string, std::string>& own_names() {
  static auto* const names = new std::map<std::string, std::string>;
  return *names;
}

fs::path names_folder() {
  const std::string& chosen = settings().text("names.folder");
  return to_path(chosen.empty() ? home_folder().value_or("") + "/.cache/tessera/names" : chosen);
}

fs::path file_for(std::string_view service) { return names_folder() / fmt::format("{:016x}", stable_hash(service)); }

// Replaces what is there, which a job that crashed may have left. Only a folder that we make is made private.
bool write_file(std::string_view service, std::string_view port) {
  std::error_code error;
  if (fs::create_directories(names_folder(), error)) fs::permissions(names_folder(), fs::perms::owner_all, error);
  const fs::path draft = names_folder() / fmt::format("{:x}.new", static_cast<std::uint64_t>(job().self()));
  if (!(std::ofstream(draft) << pmi::percent_encode(port) << std::flush)) return false;
  fs::rename(draft, file_for(service), error);
  return !error;
}

std::optional<std::string> read_file(std::string_view service) {
  std::string port;
  if (!(std::ifstream(file_for(service)) >> port)) return std::nullopt;
  return pmi::percent_decode(port);
}

bool remove_file(std::string_view service, std::string_view port) {
  std::error_code error;
  return read_file(service) == port && fs::remove(file_for(service), error);
}

pmi::Message request(std::string_view command, std::string_view service) {
  if (service.empty() || service.size() > kLongestText) {
    fail(ErrorClass::arg, "service_name has {} characters, and must have 1 to {}", service.size(), kLongestText);
  }
  return pmi::Message(command).add("service", pmi::percent_encode(service));
}

bool has_name_server() { return manager() != nullptr && manager()->takes_lines(); }

// Nothing if the manager keeps no names, or if it says no.
std::optional<pmi::Message> ask_manager(const pmi::Message& question, std::string_view answer) {
  if (!has_name_server()) return std::nullopt;
  pmi::Message reply = manager()->ask(question.line(), answer);
  if (reply.number("rc").value_or(0) != 0) return std::nullopt;
  return reply;
}

std::optional<std::string> port_at_manager(std::string_view service) {
  const auto reply = ask_manager(request("lookup_name", service), "lookup_result");
  if (!reply || !reply->text("port")) return std::nullopt;
  return pmi::percent_decode(*reply->text("port"));
}

bool unpublish(const std::string& service, const std::string& port) {
  const bool was_held =
      port_at_manager(service) == port && ask_manager(request("unpublish_name", service), "unpublish_result");
  const auto own = own_names().find(service);
  if (own != own_names().end() && own->second == port) own_names().erase(own);
  return remove_file(service, port) || was_held;
}

void unpublish_all() {
  for (const auto& [service, port] : std::map(own_names())) unpublish(service, port);
}

}  // namespace

void publish_name(std::string_view service, std::string_view port) {
  if (port.empty() || port.size() > kLongestText) {
    fail(ErrorClass::port, "port_name has {} characters, and must have 1 to {}", port.size(), kLongestText);
  }
  const pmi::Message publish = request("publish_name", service).add("port", pmi::percent_encode(port));
  const bool is_free = has_name_server() ? ask_manager(publish, "publish_result").has_value()
                                         : !own_names().contains(std::string(service));
  if (!is_free) fail(ErrorClass::service, "the name \"{}\" has been published already", service);
  if (!write_file(service, port)) {
    const std::string trouble =
        fmt::format("other jobs cannot see the name \"{}\": {} cannot be written (see the setting names.folder)",
                    service, to_utf8(names_folder()));
    if (!has_name_server()) throw Error(ErrorClass::service, trouble);
    log::warning("{}", trouble);
  }
  if (own_names().empty()) at_finalize(unpublish_all);
  own_names()[std::string(service)] = port;
}

void unpublish_name(std::string_view service, std::string_view port) {
  if (!unpublish(std::string(service), std::string(port))) {
    fail(ErrorClass::service, "the name \"{}\" is not published for that port", service);
  }
}

std::string lookup_name(std::string_view service) {
  std::optional<std::string> port = port_at_manager(service);
  if (!port) port = read_file(service);
  if (!port) {
    fail(ErrorClass::name, "nobody has published the name \"{}\", in this job or in {}", service,
         to_utf8(names_folder()));
  }
  return *port;
}

}  // namespace tessera::mpi
