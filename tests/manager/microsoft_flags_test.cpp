#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "manager/mpiexec/cli/command_line.hpp"
#include "manager/mpiexec/launch/layout.hpp"
#include "support/text.hpp"
#include "tests/core/complaint.hpp"

namespace tessera::manager {
namespace {

Options on_windows(const std::string& line) { return parse_command_line(split(line, ' '), true); }
Options on_linux(const std::string& line) { return parse_command_line(split(line, ' '), false); }

// Each rank's host and section. A job that names no host has four slots on h.
std::string ranks_of(const Options& options) {
  const bool has_hosts = !options.job.hosts.empty();
  JobHosts hosts{Placer(has_hosts ? options.job.hosts : std::vector<Host>{{"h", 4}}, options.spread),
                 has_hosts || options.spread.ranks_per_node > 0};
  std::vector<Section> sections;
  sections.reserve(options.sections.size());
  for (const SectionOptions& section : options.sections) sections.push_back({{}, section.count, section.hosts});
  std::string text;
  for (const Layout::Rank& rank : lay_out(sections, &hosts, options).ranks)
    text += rank.host + std::to_string(rank.section);
  return text;
}

std::string warnings_for(const std::string& line) {
  testing::internal::CaptureStderr();
  on_windows(line);
  return testing::internal::GetCapturedStderr();
}

TEST(MicrosoftFlags, TakeASlashAndAnyCaseOnWindowsAlone) {
  EXPECT_EQ(ranks_of(on_windows("/N 2 /WDIR x pi.exe")), "h0h0");
  EXPECT_EQ(ranks_of(on_windows("-NP 3 pi.exe /n 5")), "h0h0h0");
  EXPECT_EQ(on_linux("/n 2").sections[0].command[0], "/n");
  EXPECT_EQ(on_windows("/n 2 /shared/pi").sections[0].command[0], "/shared/pi");
  EXPECT_EQ(on_windows("-- /n").sections[0].command[0], "/n");
  EXPECT_COMPLAINT(on_windows("/linse pi.exe"), "Did you mean \"/lines\"");
}

TEST(MicrosoftFlags, ASectionWithoutACountFillsTheFreeSlots) {
  EXPECT_EQ(ranks_of(on_windows("/n 1 master : worker")), "h0h1h1h1");
  EXPECT_EQ(ranks_of(on_windows("-lines pi")), "h0h0h0h0");
  EXPECT_EQ(ranks_of(on_linux("-n * worker : -n 3 master")), "h0h1h1h1");
  EXPECT_EQ(ranks_of(on_windows("-n 1 master : worker")), "h0h1");
}

TEST(MicrosoftFlags, CoresAreRanksForEachHost) {
  EXPECT_EQ(ranks_of(on_windows("-hosts 2 a 1 b 5 -cores 2 pi")), "a0a0b0b0");
  EXPECT_EQ(ranks_of(on_windows("-hosts 2 a b -c 2 pi")), "a0a0b0b0");
  EXPECT_EQ(ranks_of(on_linux("-hosts 2 a b -c 2 pi")), "a0b0");
}

TEST(MicrosoftFlags, TheFirstSectionsHostsAreItsOwn) {
  EXPECT_EQ(ranks_of(on_windows("/hosts 1 a master : /n 2 worker")), "a0h1h1");
  EXPECT_EQ(ranks_of(on_windows("/ghost a /n 1 master : /n 2 worker")), "a0a1a1");
}

TEST(MicrosoftFlags, WhatTheTwoReadDifferentlyIsSaid) {
  EXPECT_NE(warnings_for("-hosts 1 a master : -n 2 worker").find("later sections"), std::string::npos);
  EXPECT_NE(warnings_for("-N 4 pi").find("write -n"), std::string::npos);
  EXPECT_EQ(warnings_for("-n 8 -N 4 -hosts a,b pi"), "");
  EXPECT_COMPLAINT(on_windows("-hosts 1 a 2,0x3 pi"), "no affinity masks");
  EXPECT_COMPLAINT(on_windows("-n 2 -trace pi.exe input"), ".json");
  EXPECT_COMPLAINT(on_windows("-user 1 pi"), "account's name");
  EXPECT_COMPLAINT(on_windows("-delegate pi"), "-register");
  EXPECT_COMPLAINT(on_windows("-saveCreds pi"), "needs -pwd");
}

TEST(MicrosoftFlags, ANumberAfterLocalonlyOrDebugIsTheirs) {
  const Options local = on_windows("-localonly 2 pi");
  EXPECT_EQ(local.sections[0].count, 2);
  EXPECT_EQ(local.route, RouteKind::local);
  EXPECT_FALSE(on_windows("-debug 0 pi").verbose);
  EXPECT_EQ(on_windows("-d pi 3").sections[0].command.size(), 2U);
  EXPECT_EQ(on_windows("-priority 1:3 pi").priority, -1);
}

TEST(MicrosoftFlags, AffinityLayoutsBindToTheirTarget) {
  const BindingPolicy spread = on_windows("/affinity pi").binding;
  EXPECT_EQ(spread.bind_to, Unit::hwthread);
  EXPECT_EQ(spread.map_by, Unit::numa);
  const BindingPolicy strided = on_windows("-al seq:P:L pi").binding;
  EXPECT_EQ(strided.bind_to, Unit::hwthread);
  EXPECT_EQ(strided.map_by, Unit::core);
  EXPECT_EQ(on_windows("-a -al 0 pi").binding.bind_to, Unit::none);
  EXPECT_COMPLAINT(on_windows("-al seq:X pi"), "no choice \"X\"");
}

}  // namespace
}  // namespace tessera::manager
