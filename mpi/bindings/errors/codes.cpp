#include "mpi/bindings/errors/codes.hpp"

#include <abi_traits.hpp>
#include <algorithm>
#include <array>
#include <map>
#include <new>

#include "mpi/bindings/arguments/numbers.hpp"
#include "mpi/bindings/errors/classes.hpp"

namespace tessera::mpi::bindings {
namespace {

// A detailed code is kDetailed | place in the ring << kClassBits | class, and stays below the ABI's last code.
// Where that leaves no room, a code is just its class, and only the latest text is kept.
constexpr int kClassBits = 7;
constexpr int kRemembered = 64;
constexpr int kDetailed = kRemembered << kClassBits;
static_assert(!abi::kHasDetailedCodes || 2 * kDetailed - 1 <= MPI_ERR_LASTCODE);

struct Detail {
  int code = 0;
  std::string text;
};

struct UserCode {
  int error_class;
  std::string text;
};

struct Registry {
  std::array<Detail, kRemembered> details;
  int next_detail = 0;
  std::map<int, UserCode> user_codes;
  int last_class = MPI_ERR_LASTCODE;
};

// Never destroyed: a program's exit handlers may still call MPI.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

bool is_detailed(int code) {
  return abi::kHasDetailedCodes && code >= kDetailed && code < 2 * kDetailed && code != MPI_ERR_LASTCODE;
}

const PredefinedClass* predefined_class_of(int code) {
  const int number = is_detailed(code) ? code % (1 << kClassBits) : code;
  for (const PredefinedClass& entry : kPredefinedClasses) {
    if (entry.code == number) return &entry;
  }
  return nullptr;
}

ErrorClass nearest_class(int code) {
  const PredefinedClass* const entry = predefined_class_of(code);
  return entry != nullptr ? entry->thrown_as.value_or(ErrorClass::other) : ErrorClass::other;
}

CodedError remembered(ErrorClass error_class, const std::string& text) {
  Registry& known = registry();
  if (!abi::kHasDetailedCodes) {
    known.details.front() = {code_of(error_class), text};
    return {code_of(error_class), text};
  }
  const int place = std::exchange(known.next_detail, (known.next_detail + 1) % kRemembered);
  const int code = kDetailed | place << kClassBits | code_of(error_class);
  known.details.at(place) = {code, text};
  return {code, text};
}

UserCode& user_code(int code, const char* name) {
  const auto found = registry().user_codes.find(code);
  if (found == registry().user_codes.end()) reject(ErrorClass::arg, name, code, "the program has not added");
  return found->second;
}

int next_user_code() {
  const auto& codes = registry().user_codes;
  return (codes.empty() ? MPI_ERR_LASTCODE : codes.rbegin()->first) + 1;
}

void require_no_string(int code, const char* name) {
  if (!user_code(code, name).text.empty()) reject(ErrorClass::arg, name, code, "still has an error string");
}

}  // namespace

CodedError::CodedError(int code, const std::string& text, Ref<Object> owner)
    : Error(nearest_class(code), text), code_(code), owner_(std::move(owner)) {}

CodedError coded(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const CodedError& error) {
    return error;
  } catch (const Error& error) {
    return remembered(error.error_class(), error.what());
  } catch (const std::bad_alloc&) {
    return remembered(ErrorClass::no_mem, "the process could not allocate memory");
  } catch (const std::exception& error) {
    return remembered(ErrorClass::other, error.what());
  }
}

void check_callback(int code, const char* callback) {
  if (code == MPI_SUCCESS) return;
  throw CodedError(code, fmt::format("the program's {} returned the error code {}", callback, code));
}

int code_of(ErrorClass error_class) {
  for (const PredefinedClass& entry : kPredefinedClasses) {
    if (entry.thrown_as == error_class) return entry.code;
  }
  return MPI_ERR_UNKNOWN;
}

int class_of_code(int code) {
  const PredefinedClass* const entry = predefined_class_of(code);
  return entry != nullptr ? entry->code : user_code(code, "errorcode").error_class;
}

std::string text_of_code(int code) {
  const PredefinedClass* const entry = predefined_class_of(code);
  if (entry == nullptr) return user_code(code, "errorcode").text;
  const Detail& detail = registry().details.at((code >> kClassBits) % kRemembered);
  if (!abi::kHasDetailedCodes && code != MPI_SUCCESS && detail.code == code) {
    return fmt::format("{}: {}; most recently, {}", entry->name, entry->text, detail.text);
  }
  return fmt::format("{}: {}", entry->name, is_detailed(code) && detail.code == code ? detail.text : entry->text);
}

std::string name_of_code(int code) {
  if (const PredefinedClass* const entry = predefined_class_of(code)) return entry->name;
  const auto found = registry().user_codes.find(code);
  const bool has_text = found != registry().user_codes.end() && !found->second.text.empty();
  return has_text ? fmt::format("error code {}: {}", code, found->second.text) : fmt::format("error code {}", code);
}

int add_error_class() {
  const int code = next_user_code();
  registry().user_codes[code] = {code, {}};
  return registry().last_class = code;
}

int add_error_code(int error_class) {
  if (class_of_code(error_class) != error_class) reject(ErrorClass::arg, "errorclass", error_class, "is not a class");
  const int code = next_user_code();
  registry().user_codes[code] = {error_class, {}};
  return code;
}

void add_error_string(int code, std::string_view text) {
  if (text.size() >= MPI_MAX_ERROR_STRING) {
    fail(ErrorClass::arg, "argument string has {} characters, and the limit is {}", text.size(),
         MPI_MAX_ERROR_STRING - 1);
  }
  user_code(code, "errorcode").text = text;
}

void remove_error_class(int error_class) {
  if (user_code(error_class, "errorclass").error_class != error_class) {
    reject(ErrorClass::arg, "errorclass", error_class, "is not a class");
  }
  require_no_string(error_class, "errorclass");
  Registry& known = registry();
  int last_class = MPI_ERR_LASTCODE;
  for (const auto& [code, entry] : known.user_codes) {
    if (code == error_class) continue;
    if (entry.error_class == error_class) reject(ErrorClass::arg, "errorclass", error_class, "still has error codes");
    last_class = std::max(last_class, entry.error_class);
  }
  known.user_codes.erase(error_class);
  known.last_class = last_class;
}

void remove_error_code(int code) {
  if (user_code(code, "errorcode").error_class == code) reject(ErrorClass::arg, "errorcode", code, "is a class");
  require_no_string(code, "errorcode");
  registry().user_codes.erase(code);
}

void remove_error_string(int code) {
  std::string& text = user_code(code, "errorcode").text;
  if (text.empty()) reject(ErrorClass::arg, "errorcode", code, "has no error string");
  text.clear();
}

int last_used_code() { return registry().last_class; }

}  // namespace tessera::mpi::bindings
