#include "support/text.hpp"

#include <gtest/gtest.h>

#include <random>

#include "protocol/pmi_wire.hpp"
#include "support/spelling.hpp"

namespace tessera {
namespace {

TEST(Text, SplitTrimsAndDropsEmptyPieces) {
  EXPECT_EQ(split(" a, b ,,c\r\n,", ','), (std::vector<std::string>{"a", "b", "c"}));
  EXPECT_TRUE(split("", ',').empty());
}

TEST(Text, IntegerMustBeTheWholeTextAndFit) {
  EXPECT_EQ(parse_integer("-12"), -12);
  for (const char* text : {"", "12x", " 1", "1.0", "99999999999999999999"}) EXPECT_FALSE(parse_integer(text)) << text;
}

TEST(Spelling, SuggestsOnlyWhatIsNear) {
  const std::vector<std::string> known{"shm", "tcp", "transport"};
  EXPECT_EQ(nearest_name("tpc", known), "tcp");
  EXPECT_EQ(nearest_name("TRANSPROT", known), "transport");
  EXPECT_EQ(nearest_name("infiniband", known), std::nullopt);
  EXPECT_EQ(did_you_mean("", known), "");
}

TEST(PmiWire, ReadsTheLinesOfOtherLaunchers) {
  const auto message = pmi::Message::parse("cmd=get_result  rc=-1 msg=key not found value=a=b\n");
  ASSERT_TRUE(message);
  EXPECT_EQ(message->command(), "get_result");
  EXPECT_EQ(message->number("rc"), -1);
  EXPECT_EQ(message->text("msg"), "key not found");
  EXPECT_EQ(message->text("value"), "a=b");
  EXPECT_FALSE(message->text("absent"));
}

TEST(PmiWire, RefusesWhatIsNoCommandOrTooLong) {
  for (const std::string& line : {std::string(), std::string("cmd="), std::string("rc=0 cmd=put"),
                                  "cmd=put value=" + std::string(pmi::kMaxLine, 'x')}) {
    EXPECT_FALSE(pmi::Message::parse(line)) << line.substr(0, 20);
  }
}

TEST(PmiWire, AnyBytesSurviveALine) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes(random() % 40, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random() % 4 == 0 ? '%' : random());
    const auto parsed =
        pmi::Message::parse(pmi::Message("put").add("value", pmi::percent_encode(bytes)).add("n", round).line());
    ASSERT_TRUE(parsed);
    ASSERT_EQ(pmi::percent_decode(parsed->text("value").value()), bytes);
    ASSERT_EQ(parsed->number("n"), round);
  }
  EXPECT_EQ(pmi::percent_decode("100% %4 %zz %41%"), "100% %4 %zz A%");
}

}  // namespace
}  // namespace tessera
