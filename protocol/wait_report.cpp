#include "protocol/wait_report.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace tessera::waits {
namespace {

using pmi::Message;

// Whatever a rank sends, its report stays small.
constexpr std::size_t kMostItems = 1 << 16;
constexpr std::size_t kLongestText = 4096;

std::string encoded(std::string_view text) { return pmi::percent_encode(text.substr(0, kLongestText)); }
std::string text_in(const Message& line, std::string_view key) {
  return pmi::percent_decode(line.text(key).value_or(""));
}
std::int64_t number_in(const Message& line, std::string_view key) { return line.number(key).value_or(0); }
int int_in(const Message& line, std::string_view key) { return static_cast<int>(number_in(line, key)); }

template <class T>
void append(std::vector<T>& items, T item) {
  if (items.size() < kMostItems) items.push_back(std::move(item));
}

std::string line_for(std::string_view command, const Operation& transfer) {
  return Message(command)
      .add("kind", static_cast<int>(transfer.kind))
      .add("comm", transfer.communicator)
      .add("job", transfer.peer.job)
      .add("process", transfer.peer.rank)
      .add("rank", transfer.peer_rank)
      .add("tag", transfer.tag)
      .line();
}

Operation transfer_in(const Message& line) {
  return {static_cast<Operation::Kind>(int_in(line, "kind")), text_in(line, "comm"),
          Process{number_in(line, "job"), int_in(line, "process")}, int_in(line, "rank"), int_in(line, "tag")};
}

std::string line_for(const Communicator& comm) {
  std::string members;
  for (const Communicator::Run& run : comm.members) {
    members += fmt::format("{},{},{},", run.first.job, run.first.rank, run.count);
  }
  if (members.size() > pmi::kMaxLine / 2) members.clear();
  return Message("wait_comm").add("key", comm.key).add("name", encoded(comm.name)).add("members", members).line();
}

Communicator communicator_in(const Message& line) {
  Communicator comm{text_in(line, "key"), text_in(line, "name"), {}};
  const std::vector<std::string> fields = split(text_in(line, "members"), ',');
  const auto field = [&](std::size_t index) { return parse_integer(fields[index]).value_or(0); };
  for (std::size_t start = 0; start + 2 < fields.size(); start += 3) {
    comm.members.push_back({{field(start), static_cast<int>(field(start + 1))}, static_cast<int>(field(start + 2))});
  }
  return comm;
}

std::string lines_for(const Thread& thread) {
  std::string text = Message("wait_thread")
                         .add("call", encoded(thread.call))
                         .add("seconds", thread.seconds)
                         .add("fence", thread.is_in_fence ? 1 : 0)
                         .line();
  for (const CodeAddress& caller : thread.callers) {
    text += Message("wait_caller").add("file", encoded(caller.file)).add("offset", caller.offset).line();
  }
  for (const Operation& transfer : thread.transfers) text += line_for("wait_transfer", transfer);
  return text;
}

}  // namespace

std::string Report::lines() const {
  std::string text;
  for (const Thread& thread : threads) text += lines_for(thread);
  for (const Operation& message : held) text += line_for("wait_held", message);
  for (const Communicator& comm : communicators) text += line_for(comm);
  for (const Traffic& other : traffic) {
    text += Message("wait_traffic")
                .add("job", other.job)
                .add("sent", other.sent)
                .add("received", other.received)
                .add("connected", other.is_connected ? 1 : 0)
                .line();
  }
  return text + Message("wait_end")
                    .add("serial", serial)
                    .add("job", job)
                    .add("reason_for_progress", encoded(reason_for_progress))
                    .line();
}

bool Report::has_line(const Message& line) {
  return line.command().starts_with("wait_") && line.command() != kConfirmed;
}

bool Report::read(const Message& line) {
  const std::string& command = line.command();
  if (command == "wait_thread") {
    append(threads, {text_in(line, "call"), number_in(line, "seconds"), number_in(line, "fence") != 0, {}, {}});
  } else if (command == "wait_caller" && !threads.empty()) {
    append(threads.back().callers, {text_in(line, "file"), number_in(line, "offset")});
  } else if (command == "wait_transfer" && !threads.empty()) {
    append(threads.back().transfers, transfer_in(line));
  } else if (command == "wait_held") {
    append(held, transfer_in(line));
  } else if (command == "wait_comm") {
    append(communicators, communicator_in(line));
  } else if (command == "wait_traffic") {
    append(traffic, {number_in(line, "job"), number_in(line, "sent"), number_in(line, "received"),
                     number_in(line, "connected") != 0});
  } else if (command == "wait_end") {
    serial = number_in(line, "serial");
    job = number_in(line, "job");
    reason_for_progress = text_in(line, "reason_for_progress");
    return true;
  }
  return false;
}

}  // namespace tessera::waits
