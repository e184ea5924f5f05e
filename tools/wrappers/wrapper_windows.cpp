// mpicc, mpicxx and mpifort: they run MinGW's compilers with what msmpi.dll needs.
#include <mpi.h>

#include <tessera/windows_command.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <vector>

namespace {

namespace windows = tessera::windows;
using Words = std::vector<std::string>;

struct Language {
  const char* name;
  const char* compiler;
  const char* variable;
  Words libraries;
};

Language language_of(const std::string& wrapper) {
  if (wrapper.starts_with("mpif")) return {"Fortran", "gfortran", "MPICH_FC", {"msmpi", "msmpifec"}};
  if (wrapper == "mpicxx") return {"C++", "g++", "MPICH_CXX", {"msmpi"}};
  return {"C", "gcc", "MPICH_CC", {"msmpi"}};
}

bool is_among(const std::string& word, std::initializer_list<const char*> words) {
  return std::ranges::find(words, word) != words.end();
}

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

// Quotes as cmd.exe and CMake's FindMPI both read it, with the quote after an option's name.
int show(const Words& words) {
  std::string line;
  for (const std::string& word : words) {
    const std::size_t lead = word.starts_with("-I") || word.starts_with("-L") ? 2 : 0;
    const bool is_plain = !word.empty() && word.find_first_of(" \t&()^") == std::string::npos;
    line += (line.empty() ? "" : " ") + (is_plain ? word : word.substr(0, lead) + '"' + word.substr(lead) + '"');
  }
  std::puts(line.c_str());
  return 0;
}

int usage(const std::string& wrapper, const Language& language, int status) {
  std::fprintf(status == 0 ? stdout : stderr,
               "Usage: %s [OPTION...] COMPILER_ARGUMENT...\n"
               "Runs the %s compiler with what Tessera's MPI library needs.\n\n"
               "Options:\n"
               "  -show                 print the command instead of running it\n"
               "  -compile-info         print the command for compiling\n"
               "  -link-info            print the command for linking\n"
               "  --showme:WHAT         print only the flags: compile, link, incdirs, libdirs or libs; or the version\n"
               "  -cc=, -cxx=, -fc=     use another compiler; so does the variable %s\n",
               wrapper.c_str(), language.name, language.variable);
  return status;
}

int run(const Words& command, const std::string& wrapper, const Language& language) {
  std::vector<const char*> arguments;
  for (const std::string& word : command) arguments.push_back(word.c_str());
  arguments.push_back(nullptr);
  std::wstring line = windows::command_line(command.front(), arguments.data());
  STARTUPINFOW startup{.cb = sizeof startup};
  PROCESS_INFORMATION started{};
  if (!CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &startup, &started)) {
    const std::string reason = windows::reason(GetLastError());
    std::fprintf(stderr, "%s: cannot start the compiler \"%s\": %s. Install MinGW-w64, or name another in %s.\n",
                 wrapper.c_str(), command.front().c_str(), reason.c_str(), language.variable);
    return 127;
  }
  const windows::Object process(started.hProcess);
  const windows::Object thread(started.hThread);
  WaitForSingleObject(process.get(), INFINITE);
  DWORD status = 1;
  GetExitCodeProcess(process.get(), &status);
  return static_cast<int>(status);
}

int wrap(const std::string& wrapper, const std::string& prefix, const Words& given) {
  const Language language = language_of(wrapper);
  const wchar_t* const chosen = _wgetenv(windows::wide(language.variable).c_str());
  std::string compiler = chosen != nullptr ? windows::utf8(chosen) : language.compiler;
  Words arguments;
  std::string query;
  bool shows = false;
  bool links = true;
  for (const std::string& word : given) {
    if (is_among(word, {"-show", "-showme", "--showme", "-link-info", "-link_info"})) {
      shows = true;
    } else if (is_among(word, {"-compile-info", "-compile_info"})) {
      shows = true;
      links = false;
    } else if (word.starts_with("-showme:") || word.starts_with("--showme:")) {
      query = word.substr(word.find(':') + 1);
    } else if (is_among(word.substr(0, word.find('=') + 1), {"-cc=", "-cxx=", "-CC=", "-fc=", "-f77=", "-f90="})) {
      compiler = word.substr(word.find('=') + 1);
    } else {
      links = links && !is_among(word, {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"});
      arguments.push_back(word);
    }
  }

  Words compile_flags{"-I" + prefix + "/include/msmpi"};
  // mpif.h declares no interfaces, and gfortran rejects two calls of one routine with buffers of different types.
  if (compiler.find("gfortran") != std::string::npos) compile_flags.emplace_back("-fallow-argument-mismatch");
  Words link_flags{"-L" + prefix + "/lib"};
  for (const std::string& library : language.libraries) link_flags.push_back("-l" + library);

  if (query == "compile") return show(compile_flags);
  if (query == "link") return show(link_flags);
  if (query == "incdirs") return show({prefix + "/include/msmpi"});
  if (query == "libdirs") return show({prefix + "/lib"});
  if (query == "libs") return show(language.libraries);
  if (query == "command") return show({compiler});
  if (query == "version") return show({wrapper, "for", "Tessera", "version", TESSERA_MPI_VERSION});
  if (!query.empty() || (!shows && arguments.empty())) return usage(wrapper, language, 2);
  if (arguments == Words{"--help"} || arguments == Words{"-help"}) return usage(wrapper, language, 0);

  // A program's own -I comes first, and its own objects and libraries before ours.
  Words command{compiler};
  append(command, arguments);
  append(command, compile_flags);
  if (links && arguments != Words{"-v"}) append(command, link_flags);
  return shows ? show(command) : run(command, wrapper, language);
}

}  // namespace

extern "C" int wmain(int count, wchar_t** values) {
  std::string wrapper = "mpicc";
  try {
    std::string file = windows::utf8(windows::module_file(nullptr));
    std::ranges::replace(file, '\\', '/');
    const std::size_t slash = file.rfind('/');
    wrapper = file.substr(slash + 1, file.rfind('.') - slash - 1);
    for (char& letter : wrapper)
      letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    Words given;
    for (int each = 1; each < count; ++each) given.push_back(windows::utf8(values[each]));
    return wrap(wrapper, file.substr(0, file.rfind('/', slash - 1)), given);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", wrapper.c_str(), error.what());
    return 1;
  }
}
