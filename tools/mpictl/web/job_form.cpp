#include "tools/mpictl/web/job_form.hpp"

#include <algorithm>
#include <cctype>
#include <optional>

#include "manager/os/system.hpp"
#include "support/paths.hpp"
#include "support/text.hpp"
#include "tools/mpictl/web/http.hpp"

namespace tessera::mpictl::console {
namespace {

[[noreturn]] void refuse_field(const char* field, const char* text) {
  throw HttpError(Status::unprocessable, text, field);
}

std::string quoted_for_sh(const std::string& word) {
  std::string text = "'";
  for (const char letter : word) text += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
  return text + "'";
}

// Backslashes are doubled only where a quote follows them.
std::string quoted_for_windows(const std::string& word) {
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char letter : word) {
    if (letter == '"') text.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, '\\') + '"';
}

bool needs_quotes(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    const std::string_view signs = manager::kOnWindows ? "_-+=.,:/@\\[]" : "_-+=.,:/@%";
    return std::isalnum(letter) != 0 || signs.find(static_cast<char>(letter)) != signs.npos;
  };
  return word.empty() || !std::ranges::all_of(word, is_plain);
}

}  // namespace

Words JobCommand::words() const {
  Words all{"mpiexec", "-detach"};
  all.insert(all.end(), flags.begin(), flags.end());
  if (program.front().starts_with('-')) all.emplace_back("--");
  all.insert(all.end(), program.begin(), program.end());
  return all;
}

Words split_arguments(std::string_view text) {
  Words words;
  bool is_in_word = false;
  std::optional<char> quote;
  for (const char letter : text) {
    if (!quote && (letter == ' ' || letter == '\t' || letter == '\n' || letter == '\r')) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    if (letter == quote) {
      quote.reset();
    } else if (!quote && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else {
      words.back() += letter;
    }
  }
  if (quote) refuse_field("arguments", "A quote is not closed.");
  return words;
}

JobCommand job_command(const Fields& form, const std::string& folder) {
  JobCommand command;
  Words& flags = command.flags;
  if (form.flag("wait")) flags.emplace_back("-wait");
  if (const std::string ranks = form.text("ranks"); !ranks.empty()) {
    const std::int64_t count = parse_integer(ranks).value_or(0);
    if (count < 1) refuse_field("ranks", "Give a whole number, 1 or more.");
    flags.insert(flags.end(), {"-n", std::to_string(count)});
  }
  if (const Words hosts = form.hosts("hosts"); !hosts.empty()) flags.insert(flags.end(), {"-hosts", join(hosts, ",")});

  const std::string typed_folder = form.text("folder");
  const std::string working_folder = typed_folder.empty() ? folder : path_from(folder, typed_folder);
  if (!typed_folder.empty()) flags.insert(flags.end(), {"-wdir", working_folder});
  if (const std::string report = form.text("report"); !report.empty()) {
    command.report = path_from(working_folder, report);
    flags.insert(flags.end(), {"-report", command.report});
  }

  command.program = split_arguments(form.text("arguments"));
  if (std::ranges::count(command.program, ":") > 0)
    refuse_field("arguments",
                 "mpiexec takes a lone \":\" for the start of another program, so it cannot be passed on.");
  const std::string program = form.text("program");
  if (program.empty() || program == ":") refuse_field("program", "Name the program to run.");
  command.program.insert(command.program.begin(), program);
  return command;
}

std::string command_line(const Words& words) {
  Words shown;
  for (const std::string& word : words) {
    if (!needs_quotes(word)) {
      shown.push_back(word);
    } else {
      shown.push_back(manager::kOnWindows ? quoted_for_windows(word) : quoted_for_sh(word));
    }
  }
  return join(shown, " ");
}

}  // namespace tessera::mpictl::console
