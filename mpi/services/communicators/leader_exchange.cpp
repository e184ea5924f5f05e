#include "mpi/services/communicators/leader_exchange.hpp"

#include "mpi/services/collectives/values.hpp"

namespace tessera::mpi {
namespace {

// An outcome is a result or an error's text, and then the error class as one character.
std::string outcome_of(const Error& error) {
  return std::string(error.what()) + static_cast<char>(error.error_class());
}

std::string outcome_of(const std::function<std::string()>& work) {
  try {
    return work() + static_cast<char>(ErrorClass::success);
  } catch (const Error& error) {
    return outcome_of(error);
  }
}

bool is_success(const std::string& outcome) { return outcome.ends_with(static_cast<char>(ErrorClass::success)); }

std::string result_of(std::string outcome, std::string_view before_error = "") {
  if (outcome.empty() || static_cast<unsigned char>(outcome.back()) > static_cast<int>(ErrorClass::abi)) {
    fail(ErrorClass::intern, "a leader has sent a malformed message");
  }
  const auto error_class = static_cast<ErrorClass>(outcome.back());
  outcome.pop_back();
  if (error_class != ErrorClass::success) throw Error(error_class, std::string(before_error) + outcome);
  return outcome;
}

}  // namespace

std::string run_at_leader(Communicator& comm, int leader, const std::function<std::string()>& work) {
  std::string outcome = comm.rank() == leader ? outcome_of(work) : "";
  bcast_text(comm, outcome, leader).wait();
  return result_of(outcome);
}

std::string LeaderExchange::round(const Step& step) {
  if (local_.rank() == leader_) return lead_round(step);
  step();
  return run_at_leader(local_, leader_, {});
}

std::string LeaderExchange::lead_round(const Step& step) {
  const std::string ours = outcome_of([&] {
    finish();
    return step();
  });
  std::optional<std::string> theirs;
  try {
    run_at_leader(local_, leader_, [&] {
      if (!channel_ && (is_success(ours) || other_.expects_this_group)) channel_ = other_.reach();
      const std::string answer = channel_ ? channel_->exchange(ours) : "";
      return *(theirs = is_success(ours) ? result_of(answer, "the other group has failed: ") : result_of(ours));
    });
  } catch (const Error&) {
    if (!theirs) throw;
    failure_ = std::current_exception();
  }
  return *theirs;
}

void LeaderExchange::finish() const {
  if (failure_) std::rethrow_exception(failure_);
}

void tell_other_leader(const OobChannel& channel, const Error& failure) { channel.exchange(outcome_of(failure)); }

}  // namespace tessera::mpi
