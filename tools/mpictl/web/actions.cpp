#include "tools/mpictl/web/actions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/parse.hpp>

#include "support/text.hpp"
#include "tools/mpictl/web/output_page.hpp"
#include "tools/mpictl/web/started_jobs.hpp"

namespace tessera::mpictl::console {
namespace {

using manager::Task;

constexpr int kStartSeconds = 60;
constexpr std::size_t kMaxHistory = 200;
// The report gets an origin of its own and no scripts, whatever somebody has put into its file.
constexpr const char* kReportPolicy = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'";

Reply json_reply(const json::value& value) { return {{.body = json::serialize(value)}}; }

std::string complaint_of(const Outcome& outcome, std::string_view command) {
  return outcome.errors.empty() ? fmt::format("{} has ended with status {}.", command, outcome.status) : outcome.errors;
}

Reply read_output(const ReadOutput& wanted) {
  const Content output = output_of(wanted.job);
  const std::uint64_t size = output.size;
  const OutputPage page =
      wanted.from ? page_from(output, *wanted.from) : page_before(output, wanted.before.value_or(size));
  return json_reply(json::object{
      {"from", page.from}, {"to", page.from + page.bytes.size()}, {"size", size}, {"text", json_text(page.bytes)}});
}

Reply send_file(const JobFile& wanted) {
  if (wanted.kind == JobFile::Kind::report)
    return {{.type = "text/html; charset=utf-8", .policy = kReportPolicy}, report_of(wanted.job)};
  return {{.type = "text/plain; charset=utf-8", .saved_as = "job-" + wanted.job + ".txt"}, output_of(wanted.job)};
}

Task<Reply> poll_list(const Poll& poll, Children& children) {
  const Outcome outcome = co_await children.poll(poll.words);
  json::error_code error;
  json::value list = json::parse(outcome.output, error);
  if (error || !list.is_array()) throw HttpError(Status::unavailable, complaint_of(outcome, "mpictl"));
  json::array& items = list.get_array();
  if (std::ranges::count(poll.words, "history") > 0 && items.size() > kMaxHistory)
    items.erase(items.begin(), items.end() - kMaxHistory);
  co_return json_reply(list);
}

Task<Reply> run_command(const Run& run, Children& children) {
  const Outcome outcome = co_await children.run(run.words, Children::Mode::joined, run.seconds);
  if (run.changes_lab) children.forget_polls();
  co_return json_reply(json::object{{"status", outcome.status}, {"output", json_text(outcome.output)}});
}

Task<Reply> start_job(const StartJob& start, Children& children) {
  const Outcome outcome = co_await children.run(start.command.words(), Children::Mode::detached, kStartSeconds);
  const std::string id(trim(outcome.output));
  if (!is_job_id(id)) throw HttpError(Status::unprocessable, complaint_of(outcome, "mpiexec"));
  note_started_job(id, start.command, json::parse(start.form), outcome.errors);
  children.forget_polls();
  co_return json_reply(json::object{{"id", id}});
}

}  // namespace

Task<Reply> perform(Action action, Children& children) {
  try {
    if (const auto* poll = std::get_if<Poll>(&action)) co_return co_await poll_list(*poll, children);
    if (const auto* run = std::get_if<Run>(&action)) co_return co_await run_command(*run, children);
    if (const auto* start = std::get_if<StartJob>(&action)) co_return co_await start_job(*start, children);
    if (const auto* wanted = std::get_if<DescribeJob>(&action)) co_return json_reply(describe_job(wanted->job));
    if (const auto* wanted = std::get_if<ReadOutput>(&action)) co_return read_output(*wanted);
    if (const auto* wanted = std::get_if<JobFile>(&action)) co_return send_file(*wanted);
    if (std::holds_alternative<ListStartedJobs>(action)) co_return json_reply(started_jobs());
    co_return Reply{std::get<Response>(std::move(action))};
  } catch (const HttpError&) {
    throw;
  } catch (const std::exception& fault) {
    throw HttpError(Status::internal_error, fault.what());
  }
}

}  // namespace tessera::mpictl::console
