#include "manager/cluster/stream_window.hpp"

#include <gtest/gtest.h>

#include <array>
#include <deque>
#include <random>
#include <string>

namespace tessera::manager {
namespace {

using service::Segment;

struct End {
  StreamWindow window;
  std::string unwritten;
  std::string read;
};

// One direction of one connection.
struct Wire {
  StreamWindow::Cursor cursor;
  std::deque<Segment> under_way;
};

TEST(StreamWindow, BytesArriveOnceAndInOrderOverConnectionsThatOverlapAndBreak) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    std::string text(3 * StreamWindow::kSize, '\0');
    for (char& byte : text) byte = static_cast<char>(random());
    std::array<End, 2> ends{End{.unwritten = text}, End{.unwritten = text}};
    std::array<std::array<Wire, 2>, 2> wires;  // by sender

    for (int step = 0; ends[0].read.size() < text.size() || ends[1].read.size() < text.size(); ++step) {
      ASSERT_LT(step, 100000) << "stuck, with seed " << seed;
      const std::size_t side = random() % 2;
      End& end = ends.at(side);
      StreamWindow& peer = ends.at(1 - side).window;
      Wire& wire = wires.at(side).at(random() % 2);
      std::string buffer(random() % 50000, '\0');
      switch (random() % 9) {
        case 0:
          wire = {end.window.cursor_at(random() % 2 == 0 ? peer.received() : 0)};
          break;
        case 1:
        case 2:
          end.unwritten.erase(0, end.window.write(end.unwritten.substr(0, 2 * buffer.size())));
          break;
        case 3:
          end.read.append(buffer, 0, end.window.read(buffer));
          break;
        case 4:
        case 5:
          if (end.window.has_news(wire.cursor)) wire.under_way.push_back(end.window.next_segment(wire.cursor));
          break;
        default:
          if (wire.under_way.empty()) break;
          peer.accept(wire.under_way.front());
          wire.under_way.pop_front();
      }
    }
    EXPECT_TRUE(ends[0].read == text && ends[1].read == text) << "seed " << seed;
  }
}

TEST(StreamWindow, AReaderThatTakesNothingStopsTheWriter) {
  StreamWindow writer;
  StreamWindow reader;
  const std::string much(2 * StreamWindow::kSize, 'x');
  EXPECT_EQ(writer.write(much), StreamWindow::kSize);
  for (StreamWindow::Cursor cursor; writer.has_news(cursor);) reader.accept(writer.next_segment(cursor));
  StreamWindow::Cursor back;
  writer.accept(reader.next_segment(back));
  EXPECT_EQ(writer.write(much), 0U);
}

TEST(StreamWindow, TheEndFollowsTheLastByte) {
  StreamWindow writer;
  StreamWindow reader;
  writer.write(std::string(StreamWindow::kMaxSegment + 1, 'x'));
  writer.close();
  StreamWindow::Cursor cursor;
  reader.accept(writer.next_segment(cursor));
  EXPECT_FALSE(reader.peer_has_closed());
  reader.accept(writer.next_segment(cursor));
  EXPECT_TRUE(reader.peer_has_closed());
  EXPECT_FALSE(writer.has_news(cursor));
}

TEST(StreamWindow, GapsOverrunsAndFalseAcknowledgementsAreRefused) {
  StreamWindow window;
  window.write("abc");
  EXPECT_THROW(window.accept({.offset = 1, .bytes = "x"}), ProtocolError);
  EXPECT_THROW(window.accept({.offset = -1, .bytes = "xy"}), ProtocolError);
  EXPECT_THROW(window.accept({.taken = 4}), ProtocolError);
  EXPECT_THROW(window.accept({.bytes = std::string(StreamWindow::kSize + 1, 'x')}), ProtocolError);
  EXPECT_THROW(window.cursor_at(4), ProtocolError);
  EXPECT_FALSE(window.has_input());
}

}  // namespace
}  // namespace tessera::manager
