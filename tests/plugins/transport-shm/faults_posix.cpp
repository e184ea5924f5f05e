// A peer that writes nonsense into shared memory is dropped, and the others go on.
#include <gtest/gtest.h>

#include <cstring>

#include "plugins/transport-shm/cells.hpp"
#include "plugins/transport-shm/queue.hpp"
#include "plugins/transport-shm/ring.hpp"
#include "plugins/transport-shm/shared_copy.hpp"
#include "transport/party.hpp"

namespace tessera::conformance {
namespace {

// Gives the place of the frame, which the receiver has yet to read.
std::byte* commit_frame(Party& from, const Party& to, std::size_t size, int filling) {
  tessera_link* const link = from.connect(to).link;
  auto* const frame = static_cast<std::byte*>(from.calls.reserve(link, size));
  std::memset(frame, filling, size);
  from.calls.commit(link, size);
  return frame;
}

void expect_only_it_is_dropped(Party& faulty, Party& receiver) {
  Party sound;
  sound.post(receiver, {"sound"});
  receiver.settle();
  EXPECT_EQ(receiver.peer(faulty).failures.size(), 1U);
  EXPECT_TRUE(receiver.peer(faulty).received.empty());
  EXPECT_EQ(receiver.peer(sound).received.size(), 1U);
}

TEST(Shm, FalseRecordInARingDropsItsSender) {
  using shm::RecordKind;
  const shm::Label::Record records[] = {{RecordKind::frame, 1 << 23},
                                        {RecordKind::cell_ticket, sizeof(shm::CellTicket)},
                                        {RecordKind::cell_ticket, 1},
                                        {RecordKind::copy_invitation, 8},
                                        {RecordKind{99}, 8}};
  for (const shm::Label::Record& record : records) {
    for (const int filling : {0, 0xff}) {
      Party faulty;
      Party receiver;
      auto* const label = reinterpret_cast<shm::Label*>(commit_frame(faulty, receiver, 32, filling)) - 1;
      label->kind_and_size = static_cast<std::uint32_t>(record.kind) << shm::Label::kSizeBits | record.size;
      expect_only_it_is_dropped(faulty, receiver);
    }
  }
}

// A process of another job starts without a ring.
TEST(Shm, FalseNodeInTheQueueDropsItsSender) {
  for (const shm::RecordKind kind : {shm::RecordKind::frame, shm::RecordKind::join}) {
    for (const std::uint32_t size : {5000U, ~0U}) {
      ForeignParty faulty;
      Party receiver;
      auto* const node = reinterpret_cast<shm::QueueNode*>(commit_frame(faulty, receiver, 32, 0) - shm::Queue::kGap);
      node->kind = kind;
      node->size = size;
      node->next = 0xfffffff0;
      expect_only_it_is_dropped(faulty, receiver);
    }
  }
}

TEST(Shm, CopyInvitationWithAFalseKeyIsIgnored) {
  Party faulty;
  Party receiver;
  receiver.connect(faulty);
  constexpr std::uint32_t kInvitationBytes = sizeof(shm::CopyInvitation);
  std::byte* const frame = commit_frame(faulty, receiver, kInvitationBytes, 1);
  reinterpret_cast<shm::Label*>(frame - shm::Label::gap(kInvitationBytes))->kind_and_size =
      static_cast<std::uint32_t>(shm::RecordKind::copy_invitation) << shm::Label::kSizeBits | kInvitationBytes;
  faulty.post(receiver, {"next"});
  receiver.settle();
  EXPECT_TRUE(receiver.peer(faulty).received == std::vector<Message>{{"next"}});
}

}  // namespace
}  // namespace tessera::conformance
