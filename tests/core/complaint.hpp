#pragma once

#include <gtest/gtest.h>

#include <string>

#include "core/config/config_error.hpp"

namespace tessera {

template <class Action>
std::string complaint_of(Action action) {
  try {
    action();
  } catch (const ConfigError& error) {
    return error.what();
  }
  return "no complaint";
}

}  // namespace tessera

#define EXPECT_COMPLAINT(statement, words) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, words, tessera::complaint_of([&] { statement; }))
