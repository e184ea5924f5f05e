// A ring of cache lines with one producer and one consumer. A record starts on a line, with a label, and is never
// split by the ring's end. A message of up to 40 bytes, with its envelope and label, is thus a single line. In a longer
// record the frame starts late, so that its data fills whole lines and the label's line is written in one burst.
//
// A label's stamp is the count of lines before it, plus one. The producer writes it last (release), so a consumer
// that sees the stamp it expects also sees the record, and neither reads the other's position to pass one.
#pragma once

#include <tessera/transport.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "cache.hpp"
#include "segment.hpp"

namespace tessera::shm {

struct Label {
  static constexpr bool is_one_line(std::size_t size) { return size <= kLineBytes - sizeof(Label); }
  // From the label to the contents of a record of that size.
  static constexpr std::size_t gap(std::size_t size) {
    return is_one_line(size) ? sizeof(Label) : kLineBytes - TESSERA_FRAME_PREFIX;
  }
  const void* contents(std::size_t size) const { return reinterpret_cast<const std::byte*>(this) + gap(size); }

  struct Record {
    RecordKind kind;
    std::size_t size;

    bool is_frame_of_one_line() const { return kind == RecordKind::frame && is_one_line(size); }
  };
  // One load, so that what is checked is what is used.
  Record read() const {
    const std::uint32_t word = kind_and_size.load(std::memory_order_relaxed);
    return {RecordKind{word >> kSizeBits}, word % (1U << kSizeBits)};
  }

  // Not bit-fields, which are read in order to be written: the producer would wait for the line to come over.
  static constexpr int kSizeBits = 24;

  std::atomic<std::uint32_t> stamp;
  std::atomic<std::uint32_t> kind_and_size;
};
static_assert(sizeof(Label) == 8);

class RingCursor {
 public:
  bool exists() const { return lines_ != 0; }
  std::uint32_t lines_passed() const { return passed_; }
  RingHeader& header() const { return *header_; }
  // A quarter of the ring, so that both sides can be busy, and a record always fits once the consumer is idle.
  std::size_t largest_record() const { return lines_ / 4 * kLineBytes - Label::gap(kLineBytes); }

 protected:
  RingCursor() = default;
  RingCursor(std::byte* ring, std::size_t bytes)
      : header_(reinterpret_cast<RingHeader*>(ring)),
        first_line_(ring + sizeof(RingHeader)),
        lines_(static_cast<std::uint32_t>((bytes - sizeof(RingHeader)) / kLineBytes)) {}

  static std::uint32_t lines_for(std::size_t size) {
    return static_cast<std::uint32_t>((Label::gap(size) + size + kLineBytes - 1) / kLineBytes);
  }
  Label& label() const { return *reinterpret_cast<Label*>(first_line_ + line_ * kLineBytes); }
  std::uint32_t stamp() const { return passed_ + 1; }
  void pass(std::uint32_t lines) {
    passed_ += lines;
    line_ = line_ + lines == lines_ ? 0 : line_ + lines;
  }

  RingHeader* header_ = nullptr;
  std::byte* first_line_ = nullptr;
  std::uint32_t lines_ = 0;
  std::uint32_t line_ = 0;
  std::uint32_t passed_ = 0;
};

class RingWriter : public RingCursor {
 public:
  RingWriter() = default;
  RingWriter(std::byte* ring, std::size_t bytes) : RingCursor(ring, bytes) {}

  bool has_room(std::size_t size) {
    const std::uint32_t lines = lines_for(size);
    const std::uint32_t needed = line_ + lines > lines_ ? lines + lines_ - line_ : lines;
    if (passed_ - consumed_ + needed <= lines_) return true;
    consumed_ = header_->consumed_lines.load(std::memory_order_acquire);
    return passed_ - consumed_ + needed <= lines_;
  }

  void* reserve(std::size_t size) {
    if (!has_room(size)) return nullptr;
    if (line_ + lines_for(size) > lines_) publish(RecordKind::skip_to_start, 0, lines_ - line_);
    return reinterpret_cast<std::byte*>(&label()) + Label::gap(size);
  }

  void commit(RecordKind kind, std::size_t size) { publish(kind, size, lines_for(size)); }

  // The same for a record of one line, but null also where finding room would take any work.
  void* reserve_line() { return passed_ - consumed_ < lines_ ? &label() + 1 : nullptr; }
  void commit_line(RecordKind kind, std::size_t size) { publish(kind, size, 1); }

  // Prefetches the next line, since a reply of one line probably follows. The polling consumer takes the line back if
  // none does, so this is done at most once between two records.
  void expect_short_record() {
    if (std::exchange(expected_at_, passed_) != passed_) prefetch_line(line_);
  }

 private:
  [[gnu::always_inline]] void publish(RecordKind kind, std::size_t size, std::uint32_t lines) {
    Label& published = label();
    const std::uint32_t published_stamp = stamp();
    if (lines > 1) last_payload_lap_end_ = passed_ + lines + lines_;
    pass(lines);
    // The consumer looks at the next line before we write it. Payload of an earlier lap may pass for the stamp there.
    if (static_cast<std::int32_t>(last_payload_lap_end_ - passed_) > 0 &&
        label().stamp.load(std::memory_order_relaxed) == stamp()) {
      label().stamp.store(stamp() - lines_, std::memory_order_relaxed);
    }
    published.kind_and_size.store(
        static_cast<std::uint32_t>(kind) << Label::kSizeBits | static_cast<std::uint32_t>(size),
        std::memory_order_relaxed);
    published.stamp.store(published_stamp, std::memory_order_release);
    // In a stream of small messages, the cache misses then overlap.
    if (lines == 1) prefetch_line((line_ + kLinesAhead < lines_ ? line_ : 0) + kLinesAhead);
  }

  void prefetch_line(std::uint32_t line) const { prefetch_for_writing(first_line_ + line * kLineBytes); }

  static constexpr std::uint32_t kLinesAhead = 4;

  std::uint32_t consumed_ = 0;
  std::uint32_t expected_at_ = 0;
  std::uint32_t last_payload_lap_end_ = 0;  // from here on, every line that we come to holds an old label
};

class RingReader : public RingCursor {
 public:
  RingReader() = default;
  RingReader(std::byte* ring, std::size_t bytes) : RingCursor(ring, bytes) {}

  // Asking for the second line along with the first saves a record of two lines a quarter of its time.
  const Label* peek() const {
    __builtin_prefetch(reinterpret_cast<const std::byte*>(&label()) + kLineBytes);
    return label().stamp.load(std::memory_order_acquire) == stamp() ? &label() : nullptr;
  }

  // Whether the record that `peek` gave ends within the ring.
  bool fits(Label::Record record) const { return line_ + lines_for(record.size) <= lines_; }

  // Room goes back in eighths of the ring, which keeps its cache line quiet. Returns whether any did.
  bool consume(Label::Record record) {
    return consume_lines(record.kind == RecordKind::skip_to_start ? lines_ - line_ : lines_for(record.size));
  }
  bool consume_lines(std::uint32_t lines) {
    pass(lines);
    if (passed_ - returned_ < lines_ / 8) return false;
    returned_ = passed_;
    header_->consumed_lines.store(passed_, std::memory_order_seq_cst);
    return true;
  }

  // Leaves the ring as new, for another producer.
  void wipe() {
    std::memset(first_line_, 0, lines_ * kLineBytes);
    header_->consumed_lines.store(0, std::memory_order_relaxed);
  }

 private:
  std::uint32_t returned_ = 0;
};

}  // namespace tessera::shm
