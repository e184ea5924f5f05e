#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

namespace tessera::mpictl::console {

// What a browser fetches by its address alone, and so without the session's secret.
struct JobFile {
  enum class Kind : unsigned char { output, report };

  std::string job;
  Kind kind = Kind::output;
};

// Who may use the console. The printed address holds a token, which buys the session's secret once. The page sends
// that secret itself: a cookie would also go to other users' servers on loopback, since cookies ignore the port.
class Access {
 public:
  using Time = std::chrono::steady_clock::time_point;

  Access();

  // The one before it is void from now on.
  std::string new_token();
  // The session's secret, or nothing for a token that is wrong or used.
  std::optional<std::string> redeem_token(std::string_view token);
  bool is_secret(std::string_view text) const;

  // A ticket is good for one request, within a minute.
  std::string new_ticket(JobFile file, Time now);
  std::optional<JobFile> redeem_ticket(std::string_view ticket, Time now);

 private:
  struct Ticket {
    std::string text;
    JobFile file;
    Time expires;
  };

  std::string secret_;
  std::optional<std::string> token_;
  std::deque<Ticket> tickets_;
};

}  // namespace tessera::mpictl::console
