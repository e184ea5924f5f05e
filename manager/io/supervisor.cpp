#include "manager/io/supervisor.hpp"

#include <utility>

#include "core/plugin/plugins.hpp"

namespace tessera::manager {
namespace {

std::vector<const char*> null_terminated(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

ProcessSupervisor::ProcessSupervisor(EventLoop& loop, Settings& settings)
    : launcher_(full_table<tessera_launcher>(Plugins(settings).chosen("launcher"))), host_(settings) {
  tessera_error error{};
  instance_ = launcher_.open(host_.table(), &error);
  if (instance_ == nullptr) throw std::runtime_error(error.message);
  watch_.emplace(loop, Handle::duplicate(launcher_.wait_handle(instance_)), [this] { reap(); });
}

ProcessSupervisor::~ProcessSupervisor() {
  watch_.reset();
  launcher_.close(instance_);
}

tessera_child ProcessSupervisor::spawn(const ChildRequest& request, Ended ended) {
  const std::vector<const char*> arguments = null_terminated(request.arguments);
  std::vector<const char*> environment;
  if (request.environment) environment = null_terminated(*request.environment);
  const tessera_spawn_request plain{.size = sizeof plain,
                                    .flags = request.flags,
                                    .program = request.program.c_str(),
                                    .arguments = arguments.data(),
                                    .environment = request.environment ? environment.data() : nullptr,
                                    .folder = request.folder ? request.folder->c_str() : nullptr,
                                    .standard = {request.standard[0], request.standard[1], request.standard[2]},
                                    .shared = request.shared,
                                    .cpus = request.cpus.data(),
                                    .cpu_count = static_cast<std::uint32_t>(request.cpus.size()),
                                    .priority = request.priority,
                                    .account = request.account};
  tessera_child child = 0;
  tessera_error error{};
  const tessera_spawn_result result = launcher_.spawn(instance_, &plain, &child, &error);
  if (result != TESSERA_SPAWNED) throw SpawnError(error.message, result == TESSERA_SPAWN_MISSING);
  children_[child] = std::move(ended);
  return child;
}

void ProcessSupervisor::reap() {
  for (tessera_exit exit{}; launcher_.reap(instance_, &exit) != 0;) {
    const auto child = children_.extract(exit.child);
    if (child && child.mapped()) child.mapped()(exit);
  }
}

}  // namespace tessera::manager
