#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "manager/mpiexec/cli/command_line.hpp"
#include "manager/mpiexec/cli/text_file.hpp"
#include "manager/mpiexec/launch/hosts.hpp"
#include "manager/mpiexec/pmi/spawn_request.hpp"
#include "manager/protocol/job_messages.hpp"
#include "protocol/pmi_wire.hpp"
#include "support/quoting.hpp"
#include "support/text.hpp"
#include "tests/core/complaint.hpp"

namespace tessera::manager {
namespace {

using Words = std::vector<std::string>;

std::string spelled(const std::vector<Host>& hosts) {
  Words words;
  for (const Host& host : hosts) words.push_back(fmt::format("{}*{}", host.name, host.slots));
  return join(words, " ");
}

std::string pick(std::mt19937& random, const Words& choices) { return choices[random() % choices.size()]; }

std::string any_bytes(std::mt19937& random) {
  std::string bytes(random() % 12, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

TEST(HostFile, EveryWayOfSavingItGivesTheSameHosts) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    const std::string ending = pick(random, {"\n", "\r\n", "\r"});
    std::string text = pick(random, {"", "\xEF\xBB\xBF"});
    std::vector<Host> hosts;
    for (int line = 0; line < 4; ++line) {
      Host& host =
          hosts.emplace_back(Host{pick(random, {"a", "Node-7.lab", "10.0.0.2"}), static_cast<int>(random() % 4)});
      text += pick(random, {"", " ", "\t", ending, "# it's a remark" + ending}) + host.name;
      if (host.slots > 0)
        text += pick(random, {":", " : ", ": ", " ", "\t", " slots=", "  SLOTS = "}) + std::to_string(host.slots);
      text += pick(random, {"", " ", " # b:2", "#", host.slots > 0 ? " max_slots=9" : " max-slots=1"}) +
              (line < 3 || random() % 2 == 0 ? ending : "");
      host.slots = std::max(host.slots, 1);
    }
    ASSERT_EQ(spelled(parse_host_file(text, "f")), spelled(hosts)) << text;
  }
}

TEST(HostFile, TakesIpv6Addresses) {
  EXPECT_EQ(spelled(parse_host_file("fd00::2\n[fd00::3]:4\n::1 slots=2\nfd00:: 3\n", "f")),
            "fd00::2*1 fd00::3*4 ::1*2 fd00::*3");
}

TEST(HostFile, TakesRanges) {
  EXPECT_EQ(spelled(parse_host_file("pc[01-02]\nn[1, 3] slots=2\nr[1-2]:4 # x\n", "f")),
            "pc01*1 pc02*1 n1*2 n3*2 r1*4 r2*4");
  EXPECT_COMPLAINT(parse_host_file("a[1-40000]\nb[1-40000]\n", "f"), "f:2: this makes a list of more than 65536");
}

TEST(CommandLine, SlipsGetTheirRemedy) {
  EXPECT_COMPLAINT(parse_command_line({"-np4", "p"}), "Write -np 4, with a space");
  EXPECT_COMPLAINT(parse_command_line({"\xE2\x80\x93np", "4", "p"}), "Type -np.");
  EXPECT_COMPLAINT(parse_command_line({"--mca", "tcp.ports=5", "p"}), "no equals sign");
  EXPECT_COMPLAINT(parse_command_line({"-hosts", "./hosts", "p"}), "-f FILE");
  EXPECT_COMPLAINT(parse_command_line({"-password=x", "p"}), "no flag -password. -pwdfile");
  EXPECT_EQ(parse_command_line({"p", "\xE2\x80\x93np"}).sections[0].command.size(), 2U);
}

TEST(CommandLine, TakesRangesOfHosts) {
  EXPECT_EQ(spelled(parse_command_line({"-hosts", "pc[01,03]:2,[fd00::5]:4", "p"}).job.hosts),
            "pc01*2 pc03*2 fd00::5*4");
  EXPECT_EQ(spelled(parse_command_line({"-hosts", "2", "a", "n[1-2]", "3", "p"}).job.hosts), "a*1 n1*3 n2*3");
  EXPECT_EQ(spelled(parse_command_line({"-host", "n[1-2]", "p"}).sections[0].hosts), "n1*1 n2*1");
}

TEST(HostFile, NamesTheLineOfWhatItCannotUnderstand) {
  for (const char* line :
       {"a b", "a:0", "a:-1", "a:2 3", "a slots=", "a:x", "-oProxyCommand=x", "a,b", "a:99999999999"}) {
    EXPECT_COMPLAINT(parse_host_file(fmt::format("good\r\n\r\n{}\r\n", line), "f"), "f:3:") << line;
  }
  EXPECT_COMPLAINT(parse_host_file("# none\n", "f"), "names no host");
  EXPECT_COMPLAINT(parse_host_file(std::string("\xFF\xFEx\0", 4), "f"), "UTF-16");
}

TEST(HostFile, MaxSlotsGivesTheSlotsUnlessTheyAreStated) {
  EXPECT_EQ(spelled(parse_host_file("a max-slots=4\nb slots=2 MAX_SLOTS = 3\n", "f")), "a*4 b*2");
  EXPECT_COMPLAINT(parse_host_file("a:4 max-slots=2\n", "f"), "f:1: 4 slots are more than max-slots=2");
}

TEST(SchedulerHosts, LsfAndGridEngineGiveEachHostsSlots) {
  EXPECT_EQ(spelled(parse_lsf_hosts("a 2 b.lab 16 ")), "a*2 b.lab*16");
  EXPECT_COMPLAINT(parse_lsf_hosts("a 2 b"), "must follow \"b\"");
  EXPECT_EQ(spelled(parse_grid_engine_hosts("a 2 all.q@a UNDEFINED\r\n\r\nb\t4\tall.q@b\t0,0:0,1\r\n", "f")),
            "a*2 b*4");
  EXPECT_COMPLAINT(parse_grid_engine_hosts("a 2 q\nb all.q@b\n", "f"), "f:2:");
}

TEST(CommandLine, SuggestionIsNeverTheOpposite) {
  for (const char* flag : {"-enable-x", "-prompt", "-unregister", "-nostage", "--no-keep-mpi", "-noverbose", "-local"})
    EXPECT_EQ(complaint_of([&] { parse_command_line({flag, "p"}); }).find("Did you mean"), std::string::npos) << flag;
  EXPECT_COMPLAINT(parse_command_line({"--no-oversubscribe", "p"}), "\"--nooversubscribe\"");
  EXPECT_COMPLAINT(parse_command_line({"--oversubscibe", "p"}), "\"--oversubscribe\"");
}

TEST(Quoting, EscapesQuotesAndControlsAndDropsWhatIsNotUtf8) {
  EXPECT_EQ(quote("a\"\\\n\x01\xc3\xa9"), "\"a\\\"\\\\\\n\\u0001\xc3\xa9\"");
  EXPECT_EQ(quote("Latin-1 \xe9"), "\"Latin-1 \"");
}

TEST(SlurmHosts, ExpandsRangesAndCounts) {
  EXPECT_EQ(spelled(parse_slurm_hosts("n[08-10,7],gpu", "2(x3),1,4")), "n08*2 n09*2 n10*2 n7*1 gpu*4");
  EXPECT_EQ(spelled(parse_slurm_hosts("r[1-2]n[3-4]i", "")), "r1n3i*1 r1n4i*1 r2n3i*1 r2n4i*1");
  for (const char* names : {"n[1", "n[]", "n[3-1]", "n[0-999999999999]", "n[0-999][0-999]"}) {
    EXPECT_COMPLAINT(parse_slurm_hosts(names, ""), "Slurm's node list: ") << names;
  }
  EXPECT_COMPLAINT(parse_slurm_hosts("a", "2(x2)"), "cannot understand");
}

TEST(ConfigFile, QuotesKeepWordsTogether) {
  EXPECT_EQ(line_words(R"(a "b c"d '' C:\x\ 'it"s' e#f # g)", "f"),
            (Words{"a", "b cd", "", R"(C:\x\)", "it\"s", "e#f"}));
  EXPECT_COMPLAINT(line_words("a 'b", "f:2"), "f:2: a quote is not closed");
}

TEST(CommandLine, HostListsHoldForTheJobAndHostForItsSection) {
  const Options options = parse_command_line(split("-hosts 3 a 2 b 10.0.0.1 4 -host c p : -hosts d:2 q : r", ' '));
  EXPECT_EQ(spelled(options.job.hosts), "a*2 b*1 10.0.0.1*4");
  EXPECT_EQ(spelled(options.sections.at(0).hosts), "c*1");
  EXPECT_EQ(spelled(options.sections.at(1).hosts), "d*2");
  EXPECT_EQ(options.sections.at(2).command, Words{"r"});
}

TEST(CommandLine, MappingTakesRanksAndCores) {
  const Options options = parse_command_line({"--map-by", "ppr:3:node:PE=4", "p"});
  EXPECT_EQ(options.spread.ranks_per_node, 3);
  EXPECT_EQ(options.binding.cpus_per_rank, 4);
}

TEST(CommandLine, AnyWordsAreTakenOrRefusedAndThoseAfterTheProgramAreKept) {
  const Words vocabulary{"-n",       "--np=2",
                         "-hosts",   "-H",
                         "-genv",    "-x",
                         "-env",     "--mca",
                         "-map-by",  "-stdin",
                         "-l",       "-timeout",
                         "--",       "-",
                         "",         "2",
                         "-1",       "0",
                         "a:2",      "A=",
                         "=",        "ppr:",
                         "pe=1",     "--=",
                         "-=",       "nan",
                         ":",        "-bind-to",
                         "user:",    "-rank-by",
                         "--output", "--output-filename",
                         ":nocopy",  "ppr:1:numa:2",
                         "a:*"};
  std::mt19937 random(2);
  for (int round = 0; round < 3000; ++round) {
    Words words(random() % 7);
    for (std::string& word : words) word = pick(random, vocabulary);
    complaint_of([&] {
      for (const SectionOptions& section : parse_command_line(words).sections) ASSERT_FALSE(section.command.empty());
    });
    std::erase(words, ":");
    words.insert(words.begin(), "program");
    ASSERT_EQ(parse_command_line(words).sections.at(0).command, words);
  }
}

SpawnRequest spawn_request(const std::string& text) {
  SpawnRequest request;
  const Words lines = split(text, '\n');
  for (const std::string& line : lines) EXPECT_EQ(request.add_line(line), &line == &lines.back()) << line.substr(0, 80);
  return request;
}

TEST(SpawnRequest, CarriesAnyArgumentsInEachSection) {
  std::mt19937 random(3);
  for (int round = 0; round < 100; ++round) {
    const Words arguments{any_bytes(random), any_bytes(random)};
    std::string text;
    for (int section = 1; section <= 2; ++section) {
      text += fmt::format(
          "mcmd=spawn\nencoding=percent\nnprocs={0}\nexecname=p\ntotspawns=2\nspawnssofar={0}\narg1={1}\nargcnt=1\n"
          "info_num=1\ninfo_key_0=wdir\ninfo_val_0=/w\nendcmd\n",
          section, pmi::percent_encode(arguments[section - 1]));
    }
    const std::vector<Section> sections = spawn_request(text).sections({.arguments = {"the parent's"}});
    ASSERT_EQ(sections.size(), 2);
    EXPECT_EQ(sections[1].count, 2);
    EXPECT_EQ(sections[1].command.folder, "/w");
    EXPECT_EQ((Words{sections[0].command.arguments.at(0), sections[1].command.arguments.at(0)}), arguments);
  }
}

TEST(SpawnRequest, TakesARangeOfHosts) {
  const std::string text =
      "mcmd=spawn\nnprocs=2\nexecname=p\ninfo_num=1\ninfo_key_0=host\ninfo_val_0=pc[01,03]:2\nendcmd";
  EXPECT_EQ(spelled(spawn_request(text).sections({}).at(0).hosts), "pc01*2 pc03*2");
}

TEST(SpawnRequest, RefusesWhatIsTooLarge) {
  EXPECT_COMPLAINT(spawn_request("mcmd=spawn\nnprocs=99999999\nendcmd").sections({}), "from 1 to");
  EXPECT_COMPLAINT(spawn_request("mcmd=spawn\nnprocs=1\narg1=" + std::string(2 << 20, 'x') + "\nendcmd").sections({}),
                   "1 MiB");
}

TEST(JobMessages, SurviveTheWireAndDamageIsRefusedOrHarmless) {
  std::mt19937 random(4);
  for (int round = 0; round < 300; ++round) {
    const Prepare plan{.size = static_cast<std::int32_t>(random()),
                       .commands = {{.arguments = {any_bytes(random), ""}, .given = {{any_bytes(random), "v"}}}},
                       .ranks = {{1, 2, 3}}};
    Frame frame = frame_for_agent(plan);
    const Prepare read = std::get<Prepare>(read_for_agent(frame));
    ASSERT_EQ(read.size, plan.size);
    ASSERT_EQ(read.commands.at(0).arguments, plan.commands[0].arguments);
    ASSERT_EQ(frame_for_agent(read).body, frame.body);

    frame.body[random() % frame.body.size()] = static_cast<char>(random());
    try {
      const Frame again = frame_for_agent(read_for_agent(frame));
      ASSERT_EQ(frame_for_agent(read_for_agent(again)).body, again.body);
    } catch (const ProtocolError&) {
      continue;
    }
  }
  EXPECT_THROW(read_for_controller({.type = Frame::kFirstServiceType - 1}), ProtocolError);
}

TEST(JobMessages, PlanOfAnySizeArrivesWhole) {
  const Prepare plan{.commands = {{.arguments = Words(1'000'000)}},
                     .environment = {{"LARGE", std::string(2 * Frame::kMaxBody, 'x')}}};
  PrepareAssembler assembler;
  std::optional<Prepare> read;
  for (const ToAgent& message : prepare_messages(plan)) {
    ASSERT_FALSE(read);
    const Frame frame = frame_for_agent(message);
    ASSERT_LE(frame.body.size(), Frame::kMaxBody);
    read = assembler.add(std::get<PreparePiece>(read_for_agent(frame)));
  }
  EXPECT_TRUE(frame_for_agent(read.value_or(Prepare{})).body == frame_for_agent(plan).body);
}

TEST(JobMessages, FenceOfALargeJobIsCutIntoFrames) {
  std::size_t entries = 0;
  const std::vector<Fence> messages =
      fence_messages(0, std::vector<Entry>(10000, {"address", std::string(pmi::kMaxValue, 'x')}));
  for (const Fence& message : messages) {
    const Frame frame = frame_for_agent(message);
    EXPECT_LE(frame.body.size(), Frame::kMaxBody);
    EXPECT_EQ(message.more_follow, &message != &messages.back());
    entries += std::get<Fence>(read_for_agent(frame)).entries.size();
  }
  EXPECT_EQ(entries, 10000);
}

}  // namespace
}  // namespace tessera::manager
