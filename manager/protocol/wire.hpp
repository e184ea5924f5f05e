#pragma once

#include <boost/pfr/core.hpp>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "manager/protocol/frame.hpp"

// Turns plain structs into bytes and back. Their members are integers, enums, strings, vectors and other such structs.
//
// A number is a zigzag varint, a string is its size and its bytes, a vector is its count and its items, and a struct
// is the string of its members in order. A reader skips members that it does not know and leaves missing ones at
// their defaults, so a struct may grow at its end without a new version of the protocol.
namespace tessera::manager::wire {

class Reader {
 public:
  // `budget` is the memory that vectors may still take: one byte on the wire can stand for a large struct.
  Reader(std::string_view bytes, std::size_t& budget) : rest_(bytes), budget_(budget) {}

  template <class T>
  void members(T& value) {
    boost::pfr::for_each_field(value, [this](auto& member) {
      if (!rest_.empty()) read(member);
    });
  }

 private:
  std::int64_t number(std::int64_t least, std::int64_t most);
  std::string_view text();
  std::size_t count(std::size_t item_size);

  void read(std::string& value) { value = text(); }

  template <class T>
  void read(std::vector<T>& items) {
    items.resize(count(sizeof(T)));
    for (T& item : items) read(item);
  }

  template <class T>
  void read(T& value) {
    if constexpr (std::is_enum_v<T>) {
      std::underlying_type_t<T> raw{};
      read(raw);
      value = static_cast<T>(raw);
    } else if constexpr (std::is_integral_v<T>) {
      using Range = std::numeric_limits<std::conditional_t<sizeof(T) == sizeof(std::int64_t), std::int64_t, T>>;
      value = static_cast<T>(number(Range::min(), Range::max()));
    } else {
      Reader(text(), budget_).members(value);
    }
  }

  std::string_view rest_;
  std::size_t& budget_;
};

class Writer {
 public:
  template <class T>
  static std::string members(const T& value) {
    Writer writer;
    boost::pfr::for_each_field(value, [&writer](const auto& member) { writer.write(member); });
    return std::move(writer.bytes_);
  }

 private:
  void number(std::int64_t value);
  void write(const std::string& value);

  template <class T>
  void write(const std::vector<T>& items) {
    number(static_cast<std::int64_t>(items.size()));
    for (const T& item : items) write(item);
  }

  template <class T>
  void write(const T& value) {
    if constexpr (std::is_enum_v<T> || std::is_integral_v<T>) {
      number(static_cast<std::int64_t>(value));
    } else {
      write(members(value));
    }
  }

  std::string bytes_;
};

template <class T>
std::string encode(const T& value) {
  return Writer::members(value);
}

// Throws ProtocolError. An enum may come back with a value that has no name.
template <class T>
T decode(std::string_view bytes, std::size_t budget = 2 * Frame::kMaxBody) {
  T value{};
  Reader(bytes, budget).members(value);
  return value;
}

}  // namespace tessera::manager::wire
