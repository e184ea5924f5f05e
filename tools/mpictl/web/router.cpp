#include "tools/mpictl/web/router.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.hpp"
#include "tools/mpictl/web/page.hpp"

namespace tessera::mpictl::console {
namespace {

constexpr std::string_view kBearer = "Bearer ";
constexpr std::size_t kMaxJobId = 32;
// mpictl check gives its trial job 120 s.
constexpr int kCheckSeconds = 300;
// Trusted Types make the browser refuse to turn any text into markup.
constexpr const char* kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "trusted-types 'none'";

[[noreturn]] void refuse_unknown() { throw HttpError(Status::not_found, "There is nothing at this address."); }

Response json_response(const json::object& object) { return {.body = json::serialize(object)}; }

Response page_file(std::string_view name) {
  const std::span<const PageFile> files = page_files();
  const auto file = std::ranges::find(files, name, &PageFile::name);
  if (file == files.end()) refuse_unknown();
  const char* type = name.ends_with(".html")  ? "text/html"
                     : name.ends_with(".css") ? "text/css"
                     : name.ends_with(".svg") ? "image/svg+xml"
                                              : "text/javascript";
  return {.type = fmt::format("{}; charset=utf-8", type), .body = std::string(file->text), .policy = kPagePolicy};
}

class Router {
 public:
  Router(const Request& request, const Site& site, Access& access, Access::Time now)
      : request_(request), site_(site), access_(access), now_(now), path_(split(request.target, '/')) {}

  Action route() {
    // Another name that leads here is another site's, by DNS rebinding.
    if (request_.host != site_.address)
      throw HttpError(Status::forbidden, fmt::format("The console answers only as http://{}/.", site_.address));
    // A browser states the origin of all but a plain GET.
    if (request_.origin ? *request_.origin != "http://" + site_.address : request_.method != "GET")
      throw HttpError(Status::forbidden, "The console answers only its own page.");

    if (is("GET", {})) return page_file("index.html");
    if (is("GET", {"*"})) return page_file(path_[0]);
    if (is("GET", {"files", "*"})) return job_file();
    if (is("POST", {"api", "session"})) return open_session();
    if (!has_secret(request_, access_))
      throw HttpError(Status::unauthorized, "Open the address that mpictl web has printed.");
    if (path_.size() > 2 && path_[1] == "jobs") return route_job();
    if (path_.size() > 1 && path_[1] == "admin") return route_administration();
    return route_lab();
  }

 private:
  bool is(std::string_view method, std::initializer_list<std::string_view> pattern) const {
    const auto fits = [](std::string_view wanted, std::string_view part) { return wanted == "*" || wanted == part; };
    return request_.method == method && std::ranges::equal(pattern, path_, fits);
  }

  Words mpictl(const Words& command) const {
    Words words{"mpictl"};
    words.insert(words.end(), site_.settings.begin(), site_.settings.end());
    words.insert(words.end(), command.begin(), command.end());
    return words;
  }

  Words smpd(const char* verb, const Words& hosts) const {
    Words words{"smpd", verb};
    words.insert(words.end(), site_.smpd_settings.begin(), site_.smpd_settings.end());
    words.insert(words.end(), hosts.begin(), hosts.end());
    return words;
  }

  JobCommand command_from_form() const {
    JobCommand command = job_command(Fields(request_.body), site_.folder);
    command.flags.insert(command.flags.begin(), site_.settings.begin(), site_.settings.end());
    return command;
  }

  JobFile job_file() {
    std::optional<JobFile> file = access_.redeem_ticket(path_[1], now_);
    if (!file) throw HttpError(Status::unauthorized, "This link works only once. Get another from the job's page.");
    return std::move(*file);
  }

  Response open_session() {
    const std::optional<std::string> secret = access_.redeem_token(Fields(request_.body).text("token"));
    if (!secret) throw HttpError(Status::unauthorized, "This address has been used, or a newer one has replaced it.");
    return json_response({{"secret", *secret}});
  }

  Action route_lab() {
    if (is("GET", {"api", "site"})) {
      return json_response({{"user", json_text(site_.user)},
                            {"host", json_text(site_.host)},
                            {"folder", json_text(site_.folder)},
                            {"administrator", site_.is_administrator}});
    }
    for (const char* list : {"nodes", "jobs", "history"}) {
      if (is("GET", {"api", list})) return Poll{mpictl({list, "--json"})};
    }
    if (is("GET", {"api", "started"})) return ListStartedJobs{};
    if (is("GET", {"api", "node-list"})) return Run{smpd("-hosts", {})};
    if (is("POST", {"api", "check"})) return Run{.words = mpictl({"check"}), .seconds = kCheckSeconds};
    if (is("POST", {"api", "command-line"}))
      return json_response({{"text", json_text(command_line(command_from_form().words()))}});
    if (is("POST", {"api", "jobs"})) return StartJob{command_from_form(), request_.body};
    refuse_unknown();
  }

  Action route_job() {
    const std::string& job = path_[2];
    if (!is_job_id(job)) refuse_unknown();
    if (is("GET", {"api", "jobs", job})) return DescribeJob{job};
    if (is("GET", {"api", "jobs", job, "output"})) return ReadOutput{job};
    if (is("GET", {"api", "jobs", job, "output", "from", "*"})) return ReadOutput{.job = job, .from = offset()};
    if (is("GET", {"api", "jobs", job, "output", "before", "*"})) return ReadOutput{.job = job, .before = offset()};
    if (is("GET", {"api", "jobs", job, "why"})) return Run{mpictl({"why", job})};
    if (is("POST", {"api", "jobs", job, "kill"})) return Run{.words = mpictl({"kill", job}), .changes_lab = true};
    if (is("POST", {"api", "jobs", job, "output-link"})) return link_to({job, JobFile::Kind::output});
    if (is("POST", {"api", "jobs", job, "report-link"})) return link_to({job, JobFile::Kind::report});
    refuse_unknown();
  }

  std::uint64_t offset() const {
    const std::int64_t number = parse_integer(path_.back()).value_or(-1);
    if (number < 0) refuse_unknown();
    return static_cast<std::uint64_t>(number);
  }

  Response link_to(JobFile file) {
    return json_response({{"address", "/files/" + access_.new_ticket(std::move(file), now_)}});
  }

  // The managers decide this for themselves too. But smpd -sethosts would change a user's own file, to no effect.
  Action route_administration() {
    if (!site_.is_administrator) throw HttpError(Status::forbidden, "Only an administrator changes a node.");
    if (is("POST", {"api", "admin", "node-list"}))
      return Run{.words = smpd("-sethosts", Fields(request_.body).hosts("nodes")), .changes_lab = true};
    if (is("POST", {"api", "admin", "all-node-lists"})) {
      Words command = Fields(request_.body).hosts("nodes");
      command.insert(command.begin(), {"all", "sethosts"});
      return Run{.words = mpictl(command), .changes_lab = true};
    }
    if (!is("POST", {"api", "admin", "drain"}) && !is("POST", {"api", "admin", "resume"})) refuse_unknown();
    const Fields fields(request_.body);
    Words command = fields.hosts("nodes");
    if (command.empty()) throw HttpError(Status::unprocessable, "Name a node.", "nodes");
    command.insert(command.begin(), path_[2]);
    if (const std::string reason = fields.text("reason"); !reason.empty()) command.push_back("--reason=" + reason);
    return Run{.words = mpictl(command), .changes_lab = true};
  }

  const Request& request_;
  const Site& site_;
  Access& access_;
  Access::Time now_;
  Words path_;
};

}  // namespace

bool has_secret(const Request& request, const Access& access) {
  const std::string_view given = request.authorization;
  return given.starts_with(kBearer) && access.is_secret(given.substr(kBearer.size()));
}

bool is_job_id(std::string_view text) {
  return !text.empty() && text.size() <= kMaxJobId && text.find_first_not_of("0123456789abcdef") == text.npos;
}

Action route(const Request& request, const Site& site, Access& access, Access::Time now) {
  try {
    return Router(request, site, access, now).route();
  } catch (const HttpError& error) {
    return response_to(error);
  }
}

}  // namespace tessera::mpictl::console
