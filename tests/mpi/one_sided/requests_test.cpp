// What a target does with requests that no correct origin would send.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "tests/mpi/one_sided/lone_target.hpp"

namespace tessera::testing {
namespace {

using mpi::rma::ActiveMessage;
using mpi::rma::BatchHeader;
using mpi::rma::Refusal;
using mpi::rma::Reply;
using mpi::rma::Tag;
using Kind = ActiveMessage::Kind;
using Words = std::vector<std::int64_t>;

constexpr std::int64_t kEnd = LoneTarget::kWindowBytes;
constexpr std::int64_t kHuge = std::numeric_limits<std::int64_t>::max();

class Requests : public ::testing::TestWithParam<bool> {
 protected:
  Requests() { restart(); }

  void restart() {
    target_.reset();
    target_.emplace(GetParam());
  }

  ActiveMessage put(std::int64_t offset, std::uint64_t bytes, const Words& layout = {}) {
    return {.kind = Kind::plain,
            .layout_bytes = static_cast<std::uint32_t>(8 * layout.size()),
            .offset = GetParam() && offset < 2 * kEnd ? target_->address() + offset : offset,
            .target_bytes = bytes,
            .operand_bytes = bytes};
  }

  // A batch of one message, which the words follow.
  void send(const ActiveMessage& message, const Words& words = {}, std::uint32_t result_bytes = 0) {
    const BatchHeader header{static_cast<std::uint32_t>(sizeof message + 8 * words.size()),
                             static_cast<std::uint32_t>(sizeof(Reply) + result_bytes)};
    LoneTarget::Bytes batch(sizeof header + header.bytes);
    std::memcpy(batch.data(), &header, sizeof header);
    std::memcpy(&batch[sizeof header], &message, sizeof message);
    std::ranges::copy(std::as_bytes(std::span(words)), batch.begin() + sizeof header + sizeof message);
    target_->send(Tag::batch, batch);
  }

  std::optional<Refusal> outcome() {
    EXPECT_TRUE(target_->are_margins_intact());
    const auto bytes = target_->receive(Tag::reply);
    if (!bytes || bytes->size() < sizeof(Reply)) return std::nullopt;
    Reply reply;
    std::memcpy(&reply, bytes->data(), sizeof reply);
    return reply.refusal;
  }

  std::optional<Refusal> outcome_of(const ActiveMessage& message, const Words& words = {},
                                    std::uint32_t result_bytes = 0) {
    send(message, words, result_bytes);
    return outcome();
  }

  // Two words through a layout.
  std::optional<Refusal> scatter(Words layout) {
    const ActiveMessage message = put(0, 16, layout);
    layout.insert(layout.end(), {-1, -1});
    return outcome_of(message, layout);
  }

  std::optional<LoneTarget> target_;
};

TEST_P(Requests, AnAccessMustLieWithinTheWindow) {
  for (const std::int64_t offset : {std::int64_t{-1}, kEnd - 7, kEnd, kHuge, -kHuge}) {
    EXPECT_EQ(outcome_of(put(offset, 8), {-1}), Refusal::out_of_range) << offset;
  }
  EXPECT_EQ(std::ranges::count(target_->window(), std::byte{0}), kEnd);
  EXPECT_EQ(outcome_of(put(kEnd - 8, 8), {-1}), Refusal::none);
  EXPECT_EQ(target_->window().back(), std::byte{0xff});
}

TEST_P(Requests, ARefusedLargeAccessLeavesBothSidesInStep) {
  const LoneTarget::Bytes body(kEnd, std::byte{1});
  send(put(1, kEnd));
  target_->send(Tag::body, body);
  EXPECT_EQ(outcome(), Refusal::out_of_range);

  ActiveMessage get = put(1, kEnd);
  get.result_bytes = std::exchange(get.operand_bytes, 0);
  EXPECT_EQ(outcome_of(get), Refusal::out_of_range);
  EXPECT_EQ(target_->receive(Tag::result), LoneTarget::Bytes());

  send(put(0, kEnd));
  target_->send(Tag::body, body);
  EXPECT_EQ(outcome(), Refusal::none);
  EXPECT_TRUE(std::ranges::equal(target_->window(), body));
}

// A layout is the extent, a displacement, a size and a pattern. A loop is its count, its stride and its body.
TEST_P(Requests, EveryByteOfADatatypeMustLieWithinTheWindow) {
  EXPECT_EQ(scatter({kEnd - 8, 0, 8, 0}), Refusal::none);
  EXPECT_EQ(scatter({kEnd - 7, 0, 8, 0}), Refusal::out_of_range);
  EXPECT_EQ(scatter({-1, 0, 8, 0}), Refusal::out_of_range);
  EXPECT_EQ(scatter({kHuge, 0, 8, 0}), Refusal::out_of_range);
  EXPECT_EQ(scatter({0, 0, 16, 1, 2, kEnd - 8, 0, 8, 0}), Refusal::none);
  EXPECT_EQ(scatter({0, 0, 16, 1, 2, kEnd - 7, 0, 8, 0}), Refusal::out_of_range);
  EXPECT_EQ(scatter({0, 0, 16, 1, 0, 8, 2, 0, -8, 3, 0, 8, 16, 0}), Refusal::out_of_range);
}

TEST_P(Requests, AMalformedDatatypeIsRejected) {
  const std::vector<Words> layouts{{8, 0, 8},                                       // cut short
                                   {8, 0, 0, 0},                                    // empty
                                   {0, 0, 16, 2},                                   // an unknown pattern
                                   {0, 0, 16, 1, 1, 0, 0, 16, 1},                   // a loop that holds itself
                                   {0, 0, 16, 1, 3, 8, 0, 8, 0},                    // more data than it claims
                                   {0, 0, 16, 1, 2, kHuge, 0, 8, 0},                // a stride that overflows
                                   {0, 0, 16, 1, 0, 8, kHuge},                      // a list longer than the message
                                   {0, 0, 16, 1, 0, 0, 2, 0, 8, 3, 0, 24, 16, 0},   // starts that fall
                                   {0, 0, 16, 1, 0, 64, 2, 0, 8, 3, 0, 8, 16, 0}};  // a false size of run
  for (const Words& layout : layouts) {
    restart();
    EXPECT_EQ(scatter(layout), Refusal::rejected) << ::testing::PrintToString(layout);
  }
}

TEST_P(Requests, AMalformedMessageIsRejected) {
  using mpi::PredefinedOperation;
  using mpi::PredefinedType;
  const auto atomic = [&](PredefinedOperation operation, PredefinedType element) {
    return ActiveMessage{Kind::atomic, {}, operation, element, 0, 0, 8, 8, 0};
  };
  const std::vector<ActiveMessage> messages{{Kind{99}},
                                            {Kind::lock, mpi::rma::LockType{2}},
                                            {Kind::unlock},
                                            {.target_bytes = 8, .operand_bytes = 16},
                                            {.target_bytes = 64, .operand_bytes = 64},
                                            {.target_bytes = 8, .result_bytes = 8},
                                            atomic(PredefinedOperation{99}, PredefinedType::int64),
                                            atomic(PredefinedOperation::sum, PredefinedType{200}),
                                            atomic(PredefinedOperation::band, PredefinedType::double_),
                                            atomic(PredefinedOperation::replace, PredefinedType::lb),
                                            atomic(PredefinedOperation::sum, PredefinedType::c_double_complex)};
  for (std::size_t i = 0; i < messages.size(); ++i) {
    restart();
    EXPECT_EQ(outcome_of(messages[i], {-1}), Refusal::rejected) << i;
    EXPECT_EQ(std::ranges::count(target_->window(), std::byte{0}), kEnd) << i;
  }
}

TEST_P(Requests, ARejectedOriginLosesItsLockAndIsStillAnswered) {
  EXPECT_EQ(outcome_of({Kind::lock, mpi::rma::LockType::exclusive}), Refusal::none);
  EXPECT_FALSE(target_->is_lock_free());
  EXPECT_EQ(outcome_of({Kind::lock, mpi::rma::LockType::exclusive}), Refusal::rejected);
  EXPECT_TRUE(target_->is_lock_free());
  EXPECT_EQ(outcome_of(put(0, 8), {-1}), Refusal::rejected);
}

TEST_P(Requests, ANoticeFromNoRankOfTheWindowIsIgnored) {
  const LoneTarget::Bytes hello(1);
  const LoneTarget::Bytes nonsense(3);
  for (const int source : {1, std::numeric_limits<int>::max()}) {
    target_->send(Tag::notice, hello, source);
    target_->send(Tag::batch, nonsense, source);
  }
  target_->send(Tag::notice, nonsense);
  EXPECT_EQ(outcome_of(put(0, 8), {-1}), Refusal::none);
}

INSTANTIATE_TEST_SUITE_P(IsDynamic, Requests, ::testing::Bool());

}  // namespace
}  // namespace tessera::testing
