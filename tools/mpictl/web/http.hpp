#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

// HTTP/1.1 without a socket. Only http.cpp includes Boost.Beast, which is slow to compile.
namespace tessera::mpictl::console {

// Browsers send the cookies of every other server on loopback too.
constexpr std::size_t kMaxHeaderBytes = std::size_t{32} << 10;
constexpr std::size_t kMaxBodyBytes = std::size_t{64} << 10;

enum class Status : std::uint16_t {
  ok = 200,
  bad_request = 400,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  too_large = 413,
  unprocessable = 422,
  header_too_large = 431,
  internal_error = 500,
  unavailable = 503,
};

// what() is for the user. `field` names the field of a form that is at fault, if one is.
struct HttpError : std::runtime_error {
  HttpError(Status code, const std::string& text, std::string field_name = "")
      : std::runtime_error(text), status(code), field(std::move(field_name)) {}

  Status status;
  std::string field;
};

struct Request {
  std::string method;
  std::string target;
  std::string host;
  std::optional<std::string> origin;
  std::string authorization;
  std::string body;
  bool keep_alive = false;
};

struct Response {
  Status status = Status::ok;
  std::string type = "application/json";
  std::string body;
  std::string policy = "default-src 'none'; frame-ancestors 'none'; sandbox";  // Content-Security-Policy
  std::string saved_as;                                                        // the file's name, for a download
};

// The requests of one connection.
class RequestReader {
 public:
  RequestReader();
  ~RequestReader();

  void add(std::string_view bytes) { unread_ += bytes; }
  // Nothing while it needs more bytes. After an HttpError the connection is of no more use.
  std::optional<Request> next();

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
  std::string unread_;
};

// All that precedes a body of that length.
std::string header_of(const Response& response, std::uint64_t length, bool keep_alive);

Response response_to(const HttpError& error);

}  // namespace tessera::mpictl::console
