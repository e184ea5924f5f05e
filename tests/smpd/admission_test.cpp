// The cases that a lab of Linux hosts cannot make.
#include "manager/smpd/admission.hpp"

#include <gtest/gtest.h>

#include "manager/os/system.hpp"

namespace tessera::manager {
namespace {

Admission admit_at_service(const service::Logon& request, const std::string& accounts = "") {
  const Settings settings({{Assignment::Source::file, "smpd.accounts", accounts, "mpich.yaml:1"}});
  return admit(request, settings, {.name = "root", .administrator = true});
}

TEST(Admission, AWindowsNodeVouchesForNobody) {
  service::Logon request{.caller = {.user = "LAB\\Ada", .windows = true}};
  EXPECT_THROW(admit_at_service(request, "lab\\ada=ada"), Rejection);
  request.start.has_password = true;
  EXPECT_EQ(admit_at_service(request, "lab\\ada=ada").account, "ada");
}

TEST(Admission, ALocalCallerKeepsItsOwnName) {
  const service::Logon request{.caller = {.user = "ada", .windows = kOnWindows}, .local = true};
  const Admission admission = admit_at_service(request, "ada=root");
  EXPECT_EQ(admission.account, "ada");
  EXPECT_FALSE(admission.as_we_are);
}

TEST(Admission, ALocalUserWithRootsPasswordIsHeldToTheNetworksRules) {
  const service::Logon request{
      .caller = {.user = "ada"}, .local = true, .start = {.account = "root", .has_password = true}};
  EXPECT_TRUE(admit_at_service(request).for_network);
  EXPECT_FALSE(admit_at_service(request).as_we_are);
}

TEST(Admission, ANameCannotHideAnotherBeforeAZero) {
  const service::Logon request{.caller = {.user = std::string("root\0x", 6)}, .start = {.has_password = true}};
  EXPECT_THROW(admit_at_service(request), Rejection);
}

TEST(Admission, AMalformedMapOfNamesIsAnError) { EXPECT_THROW(admit_at_service({}, "ada"), ConfigError); }

}  // namespace
}  // namespace tessera::manager
