#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "tools/mpictl/web/access.hpp"
#include "tools/mpictl/web/http.hpp"
#include "tools/mpictl/web/job_form.hpp"

// Every guard and every route. It only decides: no file is opened and no process started here.
namespace tessera::mpictl::console {

// What holds for as long as the console runs.
struct Site {
  std::string address;  // 127.0.0.1:PORT
  std::string user;
  std::string host;
  std::string folder;
  bool is_administrator = false;
  Words settings;       // for mpictl and mpiexec: what this command was given, as --mca KEY VALUE
  Words smpd_settings;  // the same, as far as smpd takes it
};

// A command whose JSON all pages share for a moment.
struct Poll {
  Words words;
};

// A command whose status and output go to the page.
struct Run {
  Words words;
  bool changes_lab = false;
  int seconds = 60;
};

struct StartJob {
  JobCommand command;
  std::string form;  // as it came
};

struct ListStartedJobs {};

struct DescribeJob {
  std::string job;
};

// A page of output that starts at a byte, or ends before one. By default, the last.
struct ReadOutput {
  std::string job;
  std::optional<std::uint64_t> from;
  std::optional<std::uint64_t> before;
};

using Action = std::variant<Response, Poll, Run, StartJob, ListStartedJobs, DescribeJob, ReadOutput, JobFile>;

Action route(const Request& request, const Site& site, Access& access, Access::Time now);

bool has_secret(const Request& request, const Access& access);
bool is_job_id(std::string_view text);

}  // namespace tessera::mpictl::console
