// `diorama conform`, with sound clients and with broken ones.
#include "tests/integration/testkit/kit.hpp"

namespace diorama::testing {
namespace {

constexpr std::size_t scripted_scenarios = 16;

Finished conform(Arguments options, const Arguments& command) {
    options.insert(options.begin(), "conform");
    options.emplace_back("--");
    options.insert(options.end(), command.begin(), command.end());
    Process process{program_path("diorama"), options};
    const int status = process.wait(4 * patience);
    return {status, process.out(), process.err()};
}

/// None may be skipped.
void check_passes(const Arguments& command, std::size_t random, std::size_t seed) {
    const Finished finished = conform(
        {"--json", "--timeout", "120", "--random", std::to_string(random), "--seed", std::to_string(seed)}, command);
    INFO(finished.err);
    CHECK(finished.status == 0);
    const auto outcomes = json_lines(finished.out);
    CHECK(outcomes.size() == scripted_scenarios + random);
    for (const Json& outcome : outcomes) {
        INFO(outcome.dump());
        CHECK(outcome.at("result") == "passed");
    }
}

/// client/example/from_scratch.py, beside the code that flatc makes for it.
class ScratchClient {
public:
    ScratchClient() {
        REQUIRE(run(DIORAMA_FLATC, {"--python", "--gen-object-api", "--gen-onefile", "--gen-all", "-o", folder_.path(),
                                    source_dir / "schemas/wire.fbs"})
                    .status == 0);
    }

    Arguments command() { return {DIORAMA_PYTHON, folder_.write("client.py", source_)}; }

    Arguments broken(const std::string& before, const std::string& after) {
        return {DIORAMA_PYTHON, folder_.write("broken.py", replaced(source_, before, after))};
    }

private:
    TempDir folder_;
    std::string source_ = contents_of(source_dir / "client/example/from_scratch.py");
};

struct Flaw {
    std::string before;
    std::string after;
    std::string scenario;
    /// Members of the outcome.
    std::string verdict;
};

/// As a real XML parser reads it.
Json junit_in(const std::string& file) {
    const auto script = R"(
import json, sys, xml.etree.ElementTree as xml
suite = xml.parse(sys.argv[1]).find("testsuite")
cases = {case.get("name"): {each.tag: {**each.attrib, "text": each.text} for each in case} for case in suite}
print(json.dumps({**suite.attrib, "cases": cases})))";
    const Finished python = run(DIORAMA_PYTHON, {"-c", script, file});
    INFO(python.err);
    REQUIRE(python.status == 0);
    return Json::parse(python.out);
}

}  // namespace

TEST_CASE("the C++ client conforms") { check_passes({program_path("diorama"), "conform-client"}, 2, 1); }

TEST_CASE("the C++ client conforms in the quantised encoding with compression") {
    check_passes({program_path("diorama"), "--encoding", "quantised", "conform-client", "--compress"}, 1, 4);
}

TEST_CASE("a client that is written from the protocol's page conforms") {
    check_passes(ScratchClient{}.command(), 2, 5);
}

TEST_CASE("conform names where a broken client first differs") {
    const std::vector<Flaw> flaws{
        {"node.z_order = attributes.zOrder", "pass", "order",
         R"({"step": 4, "action": "z_order comes before arrival", "node": "#4 \"tail\"", "field": "order"})"},
        {"node.metadata = {", "node.metadata |= {", "changes",
         R"({"step": 3, "node": "#3 \"light\"", "field": "metadata"})"},
        {"{id: Node() for", "{id: self.nodes.get(id, Node()) for", "resync",
         R"({"step": 3, "node": "#3 \"lamp\"", "field": "position"})"},
        {"self.ids.update(bound)", "self.ids = bound | self.ids", "handles", R"({"step": 3, "result": "exits"})"},
        {"fates.get(self.nodes[id].parent)", "None", "destroy", R"({"step": 3, "field": "destroyed"})"},
        {"self.news[fates[id]]", R"(self.news["destroyed"])", "leave", R"({"step": 2, "field": "destroyed"})"},
        {"for event in items(chunk.events)", "for event in items(chunk.events)[:1]", "events",
         R"({"step": 2, "field": "events", "expected": "[\"ring\",\"knock\"]", "found": "[\"ring\"]"})"},
        {"self.replica.apply(self.chunks)", "self.replica.apply(self.chunks[-1:])", "chunks",
         R"({"step": 1, "node": "#1 \"room\"", "found": "no such node"})"},
        {", identity=self.identity", "", "exactly-once", R"({"field": "position on the server"})"},
    };
    ScratchClient client;
    for (const Flaw& flaw : flaws) {
        const Finished finished =
            conform({"--json", "--timeout", "120", "--only", flaw.scenario}, client.broken(flaw.before, flaw.after));
        INFO(flaw.after << '\n' << finished.out << finished.err);
        CHECK(finished.status == 1);
        const Json outcome = Json::parse(finished.out);
        Json expected = outcome;
        expected.update(Json::parse(flaw.verdict));
        CHECK(outcome == expected);
    }
}

TEST_CASE("split frames break a client that expects each read to be whole") {
    ScratchClient client;
    const Arguments command = client.broken("while len(data) < count:", "if count:");
    // On a busy machine the pieces may all have arrived by the time that it reads.
    CHECK(wait_until([&] {
        const Json outcome = Json::parse(conform({"--json", "--timeout", "120", "--only", "split"}, command).out);
        return outcome.value("action", "") == "each frame comes in pieces";
    }));
}

TEST_CASE("a random scenario finds a broken client and its seed replays the difference") {
    ScratchClient client;
    const Arguments command = client.broken("(vector.x, vector.y, vector.z)", "(vector.x, vector.z, vector.y)");
    const Arguments options{"--json", "--timeout", "120", "--only", "random-9"};

    const Finished first = conform(options, command);

    CHECK(first.status == 1);
    CHECK(Json::parse(first.out).at("field") == "position");
    CHECK(conform(options, command).out == first.out);
}

TEST_CASE("conform reports to people and as JUnit XML") {
    const TempDir folder;
    ScratchClient client;
    const Arguments command =
        client.broken("node.name = text(name)", R"(node.name = text(name).replace("leg", "<&\1"))");
    const std::string report = folder.file("report.xml");

    const Finished finished =
        conform({"--timeout", "120", "--only", "motion", "--only", "order", "--junit", report}, command);

    CHECK(finished.status == 1);
    const std::string difference = R"(  node      #2 "leg"
  field     name
  expected  "leg"
  found     "<&\u0001"
)";
    CHECK_THAT(finished.out, Catch::Contains("ok    motion") && Catch::Contains("FAIL  order\n") &&
                                 Catch::Contains(difference) &&
                                 Catch::Contains("diorama conform --only order --timeout 120 -- ") &&
                                 Catch::EndsWith("1 passed, 1 failed, 0 skipped\n"));
    const Json suite = junit_in(report);
    CHECK(suite.at("tests") == "2");
    CHECK(suite.at("failures") == "1");
    CHECK(suite.at("cases").at("motion").empty());
    const Json& failure = suite.at("cases").at("order").at("failure");
    CHECK(failure.at("type") == "differs");
    CHECK_THAT(failure.value("text", ""), Catch::Contains(difference));
}

TEST_CASE("conform skips what a client says that it cannot do") {
    const TempDir folder;
    const Finished finished =
        conform({"--only", "views", "--junit", folder.file("report.xml")}, {"sh", "-c", R"(echo '{"can": []}'; cat)"});
    CHECK(finished.status == 0);
    CHECK(junit_in(folder.file("report.xml")).at("cases").at("views").at("skipped").at("message") ==
          R"(the client cannot "view")");
}

TEST_CASE("conform tells what is wrong with a program that does not keep the contract") {
    const auto [script, timeout, result, words] = GENERATE(table<std::string, std::string, std::string, std::string>({
        {"echo oops >&2; exit 3", "120", "exits", "exited with status 3"},
        {"echo hello; cat", "120", "garbage", "is not a JSON object"},
        {R"(echo '{"can": ["veiw"]}'; cat)", "120", "garbage", R"(it can "veiw")"},
        {"cat", "0.1", "hangs", "Does it flush stdout?"},
    }));
    const Finished finished = conform({"--json", "--timeout", timeout}, {"sh", "-c", script});
    INFO(finished.out << finished.err);
    CHECK(finished.status == 1);
    const auto outcomes = json_lines(finished.out);
    REQUIRE(outcomes.size() > 1);
    CHECK(outcomes.front().at("result") == result);
    CHECK_THAT(outcomes.front().value("message", ""), Catch::Contains(words));
    CHECK(outcomes.back().at("result") == "skipped");
}

TEST_CASE("conform refuses a scenario or a program that does not exist") {
    const Finished scenario = conform({"--only", "random-x"}, {"true"});
    CHECK(scenario.status == 1);
    CHECK_THAT(scenario.err, Catch::Contains(R"(there is no scenario "random-x")"));
    const Finished program = conform({}, {"/no/such/client"});
    CHECK(program.status == 1);
    CHECK_THAT(program.err, Catch::Contains("/no/such/client"));
}

}  // namespace diorama::testing
