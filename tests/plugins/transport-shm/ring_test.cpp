#include "plugins/transport-shm/ring.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <deque>
#include <random>
#include <vector>

namespace tessera::shm {
namespace {

struct Ring {
  alignas(kApart) std::array<std::byte, 4096> memory{};
  RingWriter writer{memory.data(), memory.size()};
  RingReader reader{memory.data(), memory.size()};

  const Label* next_frame() {
    const Label* record = nullptr;
    while ((record = reader.peek()) != nullptr && record->read().kind == RecordKind::skip_to_start)
      reader.consume(record->read());
    return record;
  }
};

// Every word of a payload is a stamp that the reader will expect at about that place one lap later.
TEST(Ring, OldPayloadNeverPassesForARecord) {
  constexpr std::uint32_t kLines = (4096 - sizeof(RingHeader)) / kLineBytes;
  std::mt19937 random(1);
  Ring ring;
  std::deque<std::vector<std::uint32_t>> under_way;
  std::uint32_t lines_written = 0;
  for (int step = 0; step < 100'000; ++step) {
    if (random() % 2 == 0) {
      std::vector<std::uint32_t> words(1 + random() % (random() % 2 == 0 ? 8 : ring.writer.largest_record() / 4));
      const std::size_t size = words.size() * 4;
      auto* room = static_cast<std::byte*>(ring.writer.reserve(size));
      if (room == nullptr) continue;
      const auto line = static_cast<std::uint32_t>((room - ring.memory.data() - sizeof(RingHeader)) / kLineBytes);
      lines_written += (line + kLines - lines_written % kLines) % kLines;
      for (std::uint32_t i = 0; i < words.size(); ++i)
        words[i] = lines_written + 1 + kLines + static_cast<std::uint32_t>((Label::gap(size) / 4 + i) / 16);
      std::memcpy(room, words.data(), size);
      ring.writer.commit(RecordKind::frame, size);
      under_way.push_back(words);
    } else if (const Label* record = ring.next_frame(); under_way.empty()) {
      ASSERT_EQ(record, nullptr) << "step " << step;
      ASSERT_TRUE(ring.writer.has_room(ring.writer.largest_record()));
    } else {
      ASSERT_NE(record, nullptr);
      ASSERT_EQ(record->read().size, under_way.front().size() * 4);
      ASSERT_EQ(std::memcmp(record->contents(record->read().size), under_way.front().data(), record->read().size), 0);
      ring.reader.consume(record->read());
      under_way.pop_front();
    }
  }
}

}  // namespace
}  // namespace tessera::shm
