#include "tools/mpictl/web/access.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sodium.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace tessera::mpictl::console {
namespace {

constexpr std::size_t kMaxTickets = 16;
constexpr std::chrono::minutes kTicketLife{1};

std::string unguessable() {
  if (sodium_init() < 0) throw std::runtime_error("the system gives no random numbers");
  std::array<unsigned char, 16> bytes{};
  randombytes_buf(bytes.data(), bytes.size());
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

bool equal_in_constant_time(std::string_view given, std::string_view secret) {
  return given.size() == secret.size() && sodium_memcmp(given.data(), secret.data(), secret.size()) == 0;
}

}  // namespace

Access::Access() : secret_(unguessable()) {}

std::string Access::new_token() { return token_.emplace(unguessable()); }

std::optional<std::string> Access::redeem_token(std::string_view token) {
  if (!token_ || !equal_in_constant_time(token, *token_)) return std::nullopt;
  token_.reset();
  return secret_;
}

bool Access::is_secret(std::string_view text) const { return equal_in_constant_time(text, secret_); }

std::string Access::new_ticket(JobFile file, Time now) {
  if (tickets_.size() == kMaxTickets) tickets_.pop_front();
  tickets_.push_back({unguessable(), std::move(file), now + kTicketLife});
  return tickets_.back().text;
}

std::optional<JobFile> Access::redeem_ticket(std::string_view ticket, Time now) {
  const auto found = std::ranges::find_if(
      tickets_, [&](const Ticket& known) { return equal_in_constant_time(ticket, known.text) && now < known.expires; });
  if (found == tickets_.end()) return std::nullopt;
  JobFile file = std::move(found->file);
  tickets_.erase(found);
  return file;
}

}  // namespace tessera::mpictl::console
