#include "mpi/services/dynamic/own_mpiexec.hpp"

#include <cstdio>
#include <cstdlib>
#include <list>

#include "core/log/log.hpp"
#include "mpi/base/error.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/objects/lifecycle.hpp"
#include "mpi/services/dynamic/child_process.hpp"
#include "protocol/job_variables.hpp"
#include "support/text.hpp"

namespace tessera::mpi {
namespace {

constexpr int kMissingProgramStatus = 127;

std::list<OwnMpiexec>& all() {
  static auto* const instances = new std::list<OwnMpiexec>;
  return *instances;
}

void add_flags(std::vector<std::string>& words, const Info::Entry& entry) {
  if (entry.key != "env") {
    words.insert(words.end(), {'-' + entry.key, entry.value});
    return;
  }
  for (const std::string& line : split(entry.value, '\n')) {
    const std::size_t sign = line.find('=');
    if (sign != std::string::npos) words.insert(words.end(), {"-env", line.substr(0, sign), line.substr(sign + 1)});
  }
}

std::vector<std::string> command_line(const std::vector<SpawnSection>& sections) {
  std::vector<std::string> words{"-stdin", "none"};
  for (const SpawnSection& section : sections) {
    if (&section != &sections.front()) words.emplace_back(":");
    words.insert(words.end(), {"-n", std::to_string(section.count)});
    for (const Info::Entry& entry : section.placement) add_flags(words, entry);
    words.push_back(section.program);
    for (const std::string& argument : section.arguments) {
      if (argument == ":")
        fail(ErrorClass::spawn, "only a process that mpiexec started can spawn with the argument \":\"");
      words.push_back(argument);
    }
  }
  return words;
}

std::string describe_end(int status) {
  if (status == kMissingProgramStatus) return "the program was not found";
  return fmt::format("the processes ended with status {} before they had all called MPI_Init", status);
}

}  // namespace

OwnMpiexec& OwnMpiexec::start(const std::vector<SpawnSection>& sections, std::string_view parent_port) {
  std::vector<std::string> arguments = command_line(sections);
  std::vector<Variable> variables = environment_variables();
  variables.push_back({kParentPortVariable, std::string(parent_port)});

  // A handler that is added during the exit runs too, so this serves a program that finalizes in one of its own.
  if (all().empty()) at_finalize([] { std::atexit(wait_for_all); });
  OwnMpiexec& mpiexec = all().emplace_back();
  mpiexec.waiter_ = std::thread([&mpiexec, arguments = std::move(arguments), variables = std::move(variables)] {
    try {
      const int status = run_installed_program("mpiexec", arguments, variables);
      mpiexec.note_end(status, describe_end(status));
    } catch (const std::exception& failure) {
      mpiexec.note_end(1, failure.what());
    }
  });
  return mpiexec;
}

std::optional<std::string> OwnMpiexec::early_end() {
  const std::lock_guard lock(mutex_);
  return end_;
}

void OwnMpiexec::share_fate() {
  const std::lock_guard lock(mutex_);
  is_fate_shared_ = true;
}

void OwnMpiexec::note_end(int status, std::string what) {
  const std::lock_guard lock(mutex_);
  end_ = std::move(what);
  if (status == 0 || !is_fate_shared_) return;
  log::error("the processes that it spawned have failed with status {}", status);
  std::fflush(stdout);
  std::_Exit(status);
}

void OwnMpiexec::wait_for_all() {
  if (is_forked_child()) return;
  for (OwnMpiexec& mpiexec : all()) {
    if (open_sessions == 0 && mpiexec.waiter_.joinable()) mpiexec.waiter_.join();
  }
}

}  // namespace tessera::mpi
