// Programs make room for keys by their ABI's limit, so they neither set nor are shown a longer one.
#pragma once

#include <abi_traits.hpp>
#include <string_view>
#include <vector>

#include "mpi/base/error.hpp"
#include "mpi/objects/info.hpp"

namespace tessera::mpi::bindings {

inline std::string_view to_info_key(std::string_view key) {
  if (std::ssize(key) > abi::kLongestInfoKey) {
    fail(ErrorClass::info_key, "the key has {} characters, and the limit is {}", key.size(), abi::kLongestInfoKey);
  }
  return key;
}

inline std::vector<std::string_view> listed_keys(const Info& info) {
  std::vector<std::string_view> keys;
  for (const auto& [key, value] : info.entries()) {
    if (std::ssize(key) <= abi::kLongestInfoKey) keys.emplace_back(key);
  }
  return keys;
}

inline std::string_view listed_key(const Info& info, int index) {
  int count = 0;
  for (const auto& [key, value] : info.entries()) {
    if (std::ssize(key) <= abi::kLongestInfoKey && count++ == index) return key;
  }
  fail(ErrorClass::arg, "argument n is {}, but the info object has {} keys", index, count);
}

}  // namespace tessera::mpi::bindings
