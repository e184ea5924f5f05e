#include "tools/mpictl/web/output_page.hpp"

#include <algorithm>
#include <bit>
#include <string_view>

namespace tessera::mpictl::console {
namespace {

constexpr std::uint64_t kPageBytes = 64 << 10;
constexpr int kPageLines = 1000;
constexpr std::uint64_t kReportReach = 1 << 20;
constexpr std::size_t kLongestCharacter = 4;

// In UTF-8: 1 for a byte within a character, and otherwise the character's length, or 0 for ASCII.
std::size_t leading_ones(char byte) { return std::countl_one(static_cast<unsigned char>(byte)); }

// Its rest may still be on its way.
void drop_unfinished_character(std::string& bytes) {
  for (std::size_t length = 1; length < kLongestCharacter && length <= bytes.size(); ++length) {
    const std::size_t ones = leading_ones(bytes[bytes.size() - length]);
    if (ones == 1) continue;
    if (ones > length && ones <= kLongestCharacter) bytes.erase(bytes.size() - length);
    return;
  }
}

}  // namespace

OutputPage page_from(const Content& output, std::uint64_t from) {
  from = std::min(from, output.size);
  const std::uint64_t to = std::min(output.size, from + kPageBytes);
  std::string bytes = output.read(from, to - from);
  std::size_t whole_lines_end = 0;
  int lines = 0;
  for (std::size_t end = 0; lines < kPageLines && (end = bytes.find('\n', whole_lines_end)) != bytes.npos; ++lines)
    whole_lines_end = end + 1;
  if (lines == kPageLines || (lines > 0 && to < output.size)) bytes.resize(whole_lines_end);
  drop_unfinished_character(bytes);
  return {from, std::move(bytes)};
}

OutputPage page_before(const Content& output, std::uint64_t before) {
  before = std::min(before, output.size);
  const std::uint64_t from = before - std::min(before, kPageBytes);
  std::string bytes = output.read(from, before - from);
  if (before == output.size) drop_unfinished_character(bytes);
  std::size_t start = 0;
  int lines = 0;
  for (std::size_t place = bytes.size(); place > 1 && lines < kPageLines; --place) {
    if (bytes[place - 2] != '\n') continue;
    start = place - 1;
    ++lines;
  }
  if (from == 0 && lines < kPageLines) start = 0;
  if (from > 0 && lines == 0) {
    while (start < std::min(kLongestCharacter - 1, bytes.size()) && leading_ones(bytes[start]) == 1) ++start;
  }
  return {from + start, bytes.substr(start)};
}

std::string deadlock_report(const Content& output) {
  const std::uint64_t reach = std::min(output.size, kReportReach);
  const std::string tail = '\n' + output.read(output.size - reach, reach);
  const std::size_t start = tail.rfind("\nmpiexec: deadlock:");
  if (start == tail.npos) return "";
  std::size_t end = tail.find('\n', start + 1);
  while (end != tail.npos && tail.compare(end + 1, 2, "  ") == 0) end = tail.find('\n', end + 1);
  return tail.substr(start + 1, end == tail.npos ? end : end - start - 1);
}

}  // namespace tessera::mpictl::console
