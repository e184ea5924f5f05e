#include "manager/smpd/groups_windows.hpp"

#include <gtest/gtest.h>

namespace tessera::manager {
namespace {

TEST(Groups, ATokenIsInItsOwnGroupsAndInNoOther) {
  windows::Object token;
  ASSERT_TRUE(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY | TOKEN_DUPLICATE, token.receiver()));
  EXPECT_TRUE(membership_of_token(token.get(), {"No Such Group", "builtin\\users"}).is_member);
  EXPECT_FALSE(membership_of_token(token.get(), {"Guests"}).is_member);
  const Membership unknown = membership_of_token(token.get(), {"No Such Group"});
  EXPECT_FALSE(unknown.is_member);
  EXPECT_NE(unknown.trouble.find("No Such Group"), std::string::npos);
}

TEST(Groups, AnAccountThatCannotBeLoggedOnIsInNone) {
  EXPECT_FALSE(membership_of("no such account", "wrong", {"Everyone"}).is_member);
}

}  // namespace
}  // namespace tessera::manager
