#include "tools/mpictl/web/http.hpp"

#include <fmt/format.h>

#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <sstream>

#include "support/json.hpp"

namespace tessera::mpictl::console {
namespace {

namespace http = boost::beast::http;

[[noreturn]] void refuse_unreadable(const boost::beast::error_code& error) {
  if (error == http::error::body_limit)
    throw HttpError(Status::too_large, fmt::format("A request may hold {} KiB.", kMaxBodyBytes >> 10));
  if (error == http::error::header_limit)
    throw HttpError(Status::header_too_large, fmt::format("A header may hold {} KiB.", kMaxHeaderBytes >> 10));
  throw HttpError(Status::bad_request, fmt::format("That is not HTTP: {}.", error.message()));
}

std::optional<std::string> only_value(const http::fields& fields, http::field name) {
  const std::size_t count = fields.count(name);
  if (count > 1) throw HttpError(Status::bad_request, "A field of the header is repeated.");
  return count == 0 ? std::nullopt : std::optional(std::string(fields[name]));
}

}  // namespace

struct RequestReader::Parser : http::request_parser<http::string_body> {
  Parser() {
    header_limit(kMaxHeaderBytes);
    body_limit(kMaxBodyBytes);
  }
};

RequestReader::RequestReader() : parser_(std::make_unique<Parser>()) {}

RequestReader::~RequestReader() = default;

std::optional<Request> RequestReader::next() {
  while (!parser_->is_done()) {
    if (unread_.empty()) return std::nullopt;
    boost::beast::error_code error;
    unread_.erase(0, parser_->put(boost::asio::buffer(unread_), error));
    if (error == http::error::need_more) return std::nullopt;
    if (error) refuse_unreadable(error);
    // Beast limits neither a chunk's extensions nor the trailer, and no browser sends chunks.
    if (parser_->is_header_done() && parser_->chunked())
      throw HttpError(Status::bad_request, "A request must state its length.");
  }
  http::request<http::string_body> message = std::exchange(parser_, std::make_unique<Parser>())->release();
  return Request{.method = std::string(message.method_string()),
                 .target = std::string(message.target()),
                 .host = only_value(message, http::field::host).value_or(""),
                 .origin = only_value(message, http::field::origin),
                 .authorization = only_value(message, http::field::authorization).value_or(""),
                 .body = std::move(message.body()),
                 .keep_alive = message.keep_alive()};
}

std::string header_of(const Response& response, std::uint64_t length, bool keep_alive) {
  http::response<http::empty_body> message;
  message.result(static_cast<unsigned>(response.status));
  message.keep_alive(keep_alive);
  message.content_length(length);
  message.set(http::field::content_type, response.type);
  message.set(http::field::cache_control, "no-store");
  message.set("Content-Security-Policy", response.policy);
  message.set("Cross-Origin-Opener-Policy", "same-origin");
  message.set("Cross-Origin-Resource-Policy", "same-origin");
  message.set("Referrer-Policy", "same-origin");
  message.set("X-Content-Type-Options", "nosniff");
  if (response.status == Status::unauthorized) message.set(http::field::www_authenticate, "Bearer");
  if (!response.saved_as.empty())
    message.set(http::field::content_disposition, fmt::format("attachment; filename=\"{}\"", response.saved_as));
  std::ostringstream text;
  text << message.base();
  return text.str();
}

Response response_to(const HttpError& error) {
  return {.status = error.status,
          .body = json::serialize(json::object{{"error", json_text(error.what())}, {"field", error.field}})};
}

}  // namespace tessera::mpictl::console
