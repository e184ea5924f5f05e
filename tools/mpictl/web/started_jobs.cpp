#include "tools/mpictl/web/started_jobs.hpp"

#include <algorithm>
#include <boost/json/parse.hpp>
#include <filesystem>
#include <functional>

#include "core/log/log.hpp"
#include "manager/logs/job_log.hpp"
#include "manager/logs/log_files.hpp"
#include "manager/logs/log_record.hpp"
#include "support/paths.hpp"
#include "tools/mpictl/web/http.hpp"
#include "tools/mpictl/web/output_page.hpp"

namespace tessera::mpictl::console {
namespace {

namespace fs = std::filesystem;
using manager::FileFacts;
using manager::JobLog;

constexpr std::size_t kMaxListed = 50;
constexpr std::size_t kMaxNoteBytes = 16 * kMaxBodyBytes;

json::object read_note(const std::string& id) {
  const fs::path path = manager::note_path(id);
  const std::uint64_t size = manager::file_facts(path).value_or(FileFacts()).size;
  json::error_code error;
  json::value note =
      json::parse(manager::read_file_piece(path, 0, std::min<std::uint64_t>(size, kMaxNoteBytes)).value_or(""), error);
  return note.is_object() ? std::move(note.get_object()) : json::object();
}

// Opening anything but a plain file, such as a named pipe, could wait for ever.
std::optional<Content> report_in(const json::object& note) {
  const json::value* name = note.if_contains("report");
  if (name == nullptr || !name->is_string()) return std::nullopt;
  const fs::path path = to_path(name->get_string());
  std::error_code not_a_plain_file;
  const std::uintmax_t size = fs::file_size(path, not_a_plain_file);
  if (not_a_plain_file || size == 0) return std::nullopt;
  return Content{size, [path](std::uint64_t offset, std::size_t count) {
                   return manager::read_file_piece(path, offset, count).value_or("");
                 }};
}

Content content_of(const JobLog& log) {
  return {log.size, [log](std::uint64_t offset, std::size_t count) { return read_job_log(log, offset, count); }};
}

// With the names that mpictl history gives them.
json::object facts_of(const JobLog& log) {
  json::object job{
      {"id", log.id}, {"origin", json_text(log.origin)}, {"program", json_text(log.program)}, {"started", log.started}};
  if (log.state == JobLog::State::running) return job;
  const std::optional<FileFacts> record = manager::file_facts(manager::record_path(log.id));
  job["ended"] = std::max(log.started, record.value_or(FileFacts()).modified);
  job["status"] = log.status ? json::value(*log.status) : json::value();
  return job;
}

}  // namespace

void note_started_job(const std::string& id, const JobCommand& command, const json::value& form,
                      const std::string& warning) {
  const json::object note{{"form", form},
                          {"command", json_text(command_line(command.words()))},
                          {"report", json_text(command.report)},
                          {"warning", json_text(warning)}};
  try {
    const manager::Handle file = manager::open_log_file(manager::note_path(id), manager::LogAccess::rewrite);
    if (const std::error_code error = manager::rewrite_file(file, json::serialize(note)))
      throw std::system_error(error, "cannot write beside its log");
  } catch (const std::system_error& error) {
    log::warning("job {} runs, but the console will not find its form or its report again: {}.", id, error.what());
  }
}

json::array started_jobs() {
  std::vector<std::pair<fs::file_time_type, std::string>> noted;
  for (const std::string& id : manager::job_log_ids()) {
    std::error_code has_no_note;
    const fs::file_time_type time = fs::last_write_time(manager::note_path(id), has_no_note);
    if (!has_no_note) noted.emplace_back(time, id);
  }
  std::sort(noted.begin(), noted.end(), std::greater());
  noted.resize(std::min(noted.size(), kMaxListed));
  json::array jobs;
  for (const auto& [time, id] : noted) {
    if (const std::optional<JobLog> log = manager::find_job_log(id)) jobs.push_back(facts_of(*log));
  }
  return jobs;
}

json::object describe_job(const std::string& id) {
  const std::optional<JobLog> log = manager::find_job_log(id);
  if (!log) return {};
  json::object facts = read_note(id);
  facts["job"] = facts_of(*log);
  facts["write_error"] = json_text(log->write_error);
  if (log->state == JobLog::State::running) return facts;
  const bool has_report = report_in(facts).has_value();
  facts["has_report"] = has_report;
  if (log->status != 0) facts["deadlock"] = json_text(deadlock_report(content_of(*log)));
  return facts;
}

Content output_of(const std::string& id) {
  const std::optional<JobLog> log = manager::find_job_log(id);
  if (!log) throw HttpError(Status::not_found, "The output of this job is not kept here.");
  return content_of(*log);
}

Content report_of(const std::string& id) {
  std::optional<Content> report = report_in(read_note(id));
  if (!report) throw HttpError(Status::not_found, "This job has no profile report.");
  return std::move(*report);
}

}  // namespace tessera::mpictl::console
