// What a connection to mpictl web can send: HTTP, the guards, the routes and the forms. Also the paging of output.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <sstream>

#include "support/text.hpp"
#include "tools/mpictl/web/output_page.hpp"
#include "tools/mpictl/web/router.hpp"

namespace tessera::mpictl::console {
namespace {

constexpr const char* kAddress = "127.0.0.1:8000";

void require(bool promise) {
  if (!promise) std::abort();
}

void check_run(const Words& words, const Site& site) {
  require(words.size() >= 2 && (words[0] == "mpictl" || words[0] == "smpd"));
  require(site.is_administrator ||
          (words[1] != "all" && words[1] != "drain" && words[1] != "resume" && words[1] != "-sethosts"));
  for (std::size_t place = 2; place < words.size(); ++place) {
    require(words[place].find('\0') == std::string::npos);
    require(!words[place].starts_with('-') || words[place].starts_with("--reason="));
  }
}

void check_job(const JobCommand& command) {
  for (std::size_t place = 0; place < command.flags.size(); ++place) {
    const std::string& flag = command.flags[place];
    if (flag == "-wait") continue;
    require(flag == "-n" || flag == "-hosts" || flag == "-wdir" || flag == "-report");
    const std::string& value = command.flags.at(++place);
    require(!value.empty() && !value.starts_with('-') && (flag == "-n") == parse_integer(value).has_value());
  }
  const Words words = command.words();
  for (const std::string& word : words) require(word != ":" && word.find('\0') == std::string::npos);
  require(!command.program.at(0).starts_with('-') || words.at(words.size() - command.program.size() - 1) == "--");
}

// A fuzzer cannot guess a secret, so `trust` says whether to put it in.
void handle(Request request, bool trust, bool is_administrator) {
  const Site site{.address = kAddress, .folder = "/home/ada", .is_administrator = is_administrator};
  Access access;
  const std::string secret = *access.redeem_token(access.new_token());
  access.new_token();
  access.new_ticket({"1"}, {});
  if (trust) request.authorization = "Bearer " + secret;

  const Action action = route(request, site, access, {});
  const bool is_own = request.host == kAddress && request.origin.value_or("http://" + site.address).ends_with(kAddress);
  if (const auto* response = std::get_if<Response>(&action)) {
    require(response->body.find(secret) == std::string::npos);
    require(response->status != Status::ok || (is_own && (trust || response->type != "application/json")));
    require(header_of(*response, response->body.size(), request.keep_alive).ends_with("\r\n\r\n"));
    return;
  }
  require(is_own && trust && !std::holds_alternative<JobFile>(action));
  if (const auto* run = std::get_if<Run>(&action)) check_run(run->words, site);
  if (const auto* start = std::get_if<StartJob>(&action)) check_job(start->command);
  if (const auto* describe = std::get_if<DescribeJob>(&action)) require(is_job_id(describe->job));
  if (const auto* read = std::get_if<ReadOutput>(&action)) require(is_job_id(read->job));
}

void read_connection(std::string_view bytes, std::size_t piece, bool trust, bool is_administrator) {
  RequestReader reader;
  try {
    for (std::size_t place = 0; place < bytes.size(); place += piece) {
      reader.add(bytes.substr(place, piece));
      while (std::optional<Request> request = reader.next()) handle(std::move(*request), trust, is_administrator);
    }
  } catch (const HttpError& error) {
    response_to(error);
  }
}

// Past the parser: the first line is the path, and the rest gives a form's fields, a line each.
void post_form(const std::string& text, bool is_administrator) {
  std::istringstream lines(text);
  Request request{.method = "POST", .host = kAddress, .origin = std::string("http://") + kAddress};
  std::getline(lines, request.target);
  json::object form;
  std::string line;
  for (const char* name : {"program", "arguments", "folder", "ranks", "hosts", "report", "nodes", "reason"}) {
    if (std::getline(lines, line)) form[name] = json_text(line);
  }
  request.body = json::serialize(form);
  handle(request, true, is_administrator);
  request.method = "GET";
  handle(request, true, is_administrator);
}

// Pages join up in either direction, and leave out at most the start of a last character.
void page_through(std::string_view piece, std::size_t repeats) {
  std::string output;
  // A little over one page by either limit. More would leave the requests few of the runs.
  const auto lines = static_cast<std::size_t>(std::count(piece.begin(), piece.end(), '\n'));
  for (std::size_t done = 0; done < repeats && output.size() < 70000 && done * lines < 1100; ++done) output += piece;
  const Content file{output.size(),
                     [&](std::uint64_t offset, std::size_t count) { return output.substr(offset, count); }};
  std::string forwards;
  for (OutputPage page; !(page = page_from(file, forwards.size())).bytes.empty();) forwards += page.bytes;
  require(output.starts_with(forwards) && output.size() - forwards.size() < 4);
  for (std::uint64_t before = output.size(); before >= 4;) {
    const OutputPage page = page_before(file, before);
    require(page.from < before && output.compare(page.from, page.bytes.size(), page.bytes) == 0);
    require(before == output.size() || page.from + page.bytes.size() == before);
    before = page.from;
  }
  require(output.find(deadlock_report(file)) != std::string::npos);
}

}  // namespace
}  // namespace tessera::mpictl::console

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tessera::mpictl::console;
  if (size < 2) return 0;
  const bool is_administrator = (data[0] & 4) != 0;
  const std::size_t amount = data[1] + std::size_t{1};
  const std::string text(data + 2, data + size);
  if ((data[0] & 3) == 0) {
    post_form(text, is_administrator);
  } else if (data[0] == 1) {
    page_through(text, amount);
  } else {
    // Chance seldom finds the right Host and Origin.
    std::string bytes = text;
    if (const std::size_t end = bytes.find("\r\n"); end != std::string::npos && (data[0] & 16) != 0)
      bytes.insert(end, std::string("\r\nHost: ") + kAddress + "\r\nOrigin: http://" + kAddress);
    read_connection(bytes, amount, (data[0] & 8) != 0, is_administrator);
  }
  return 0;
}
