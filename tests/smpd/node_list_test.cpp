#include <gtest/gtest.h>

#include "manager/smpd/control/settings_text.hpp"

namespace tessera::manager {
namespace {

std::string edited(const std::string& text, const std::vector<NodeEntry>& nodes = {{"new", 0}}) {
  return with_nodes(text, nodes, "mpich.yaml");
}

TEST(NodeList, CommentsStayWithTheirNodesAndNoneIsLost) {
  EXPECT_EQ(edited("# the lab\n"
                   "nodes:  # room 12\n"
                   "  # by the door\n"
                   "  - alpha  # noisy\n"
                   "  - gamma  # sold\n"
                   "  # by the window\n"
                   "  - {host: beta, slots: 2}  # new disk\n"
                   "\n"
                   "# the port\n"
                   "smpd: {port: 9000}\n",
                   {{"beta", 8}, {"alpha", 0}}),
            "# the lab\n"
            "nodes:  # room 12\n"
            "  # sold\n"
            "  # by the window\n"
            "  - {host: beta, slots: 8}  # new disk\n"
            "  # by the door\n"
            "  - alpha  # noisy\n"
            "\n"
            "# the port\n"
            "smpd: {port: 9000}\n");
}

TEST(NodeList, EveryWayToWriteAListIsReplaced) {
  for (const std::string list : {"nodes: [a, b]\n", "nodes: [\n  a,\n  b\n]\n", "nodes:\n- a\n- b\n", "Nodes : a\n",
                                 "\"nodes\":\n", "nodes:\n  - host: a\n    slots: 2\n"}) {
    EXPECT_EQ(edited("---\n" + list + "auth: password\n"), "---\nnodes:\n  - new\nauth: password\n") << list;
  }
}

TEST(NodeList, AMissingListIsAddedAtTheEnd) {
  EXPECT_EQ(edited(""), "nodes:\n  - new\n");
  EXPECT_EQ(edited("# nodes: [a]\nother:\n  nodes: 2"), "# nodes: [a]\nother:\n  nodes: 2\nnodes:\n  - new\n");
}

TEST(NodeList, AFileSavedOnWindowsStaysSo) {
  EXPECT_EQ(edited("\xEF\xBB\xBFnodes: [a] # ours\r\nauth: password\r\n"),
            "\xEF\xBB\xBFnodes:  # ours\r\n  - new\r\nauth: password\r\n");
}

TEST(NodeList, AddressesAreQuoted) {
  EXPECT_EQ(edited("", {{"fd00::1", 4}, {"::2", 0}}), "nodes:\n  - {host: \"fd00::1\", slots: 4}\n  - \"::2\"\n");
}

TEST(NodeList, AFileThatWouldChangeItsMeaningIsRefused) {
  EXPECT_THROW(edited("{nodes: [a], auth: password}\n"), ConfigError);
  EXPECT_THROW(edited("nodes: &all [a]\nplugin_path: *all\n"), ConfigError);
}

}  // namespace
}  // namespace tessera::manager
