// Today's schemas and codec, against what schemas/golden keeps. docs/protocol.md says when that is rewritten.
#include "protocol/codec/wire.hpp"
#include "protocol/trace/wire_schema.hpp"
#include "tests/integration/testkit/kit.hpp"

namespace diorama::testing {
namespace {

namespace fs = std::filesystem;

const fs::path schemas = source_dir / "schemas";
const fs::path golden = schemas / "golden";

std::vector<fs::path> files_in(const fs::path& folder, std::string_view extension) {
    std::vector<fs::path> files;
    for (const auto& entry : fs::directory_iterator{folder}) {
        if (entry.path().extension() == extension) files.push_back(entry.path());
    }
    REQUIRE_FALSE(files.empty());
    return files;
}

std::vector<std::string> alternatives_of(const char* name) {
    std::vector<std::string> names;
    for (const auto* value : *protocol::wire_schema().enums()->LookupByKey(name)->values()) {
        if (value->value() != 0) names.push_back(value->name()->str());
    }
    return names;
}

/// Empty if the schema in `folder` has only grown from the kept one.
std::string breach_in(const fs::path& folder, const fs::path& name) {
    const TempDir unused;
    const Finished flatc =
        run(DIORAMA_FLATC, {"--conform", golden / name, "--binary", "--schema", "-o", unused.path(), folder / name});
    return flatc.status == 0 ? "" : "flatc failed: " + flatc.out + flatc.err;
}

/// Names what flatc, with today's schemas, reads otherwise in the frames than the golden JSON has it.
std::vector<std::string> misread_in(const fs::path& frames, const fs::path& schema_folder = schemas) {
    const TempDir folder;
    Arguments arguments{"--json", "--strict-json", "--size-prefixed", "--raw-binary"};
    arguments.insert(arguments.end(), {"-o", folder.path(), schema_folder / "wire.fbs", "--"});
    for (const auto& file : files_in(frames, ".bin")) arguments.push_back(file);
    const Finished flatc = run(DIORAMA_FLATC, arguments);
    INFO(flatc.out << flatc.err);
    REQUIRE(flatc.status == 0);

    std::vector<std::string> differences;
    for (const auto& kept : files_in(golden / "frames", ".json")) {
        const Json read = Json::parse(contents_of(folder.path() / kept.filename()));
        for (const Json& change : Json::diff(Json::parse(contents_of(kept)), read)) {
            differences.push_back(kept.stem().string() + change.at("path").get<std::string>());
        }
    }
    return differences;
}

/// The kept schemas, with one edit.
void write_edited(TempDir& folder, const std::string& name, const std::string& before, const std::string& after) {
    for (const auto& file : files_in(golden, ".fbs")) fs::copy(file, folder.path());
    folder.write(name, replaced(contents_of(golden / name), before, after));
}

}  // namespace

TEST_CASE("each message and each command has a golden frame") {
    for (const std::string& message : alternatives_of("diorama.fb.Message")) {
        INFO("build the target `golden` to make a frame of " << message);
        REQUIRE(fs::exists(golden / "frames" / (message + ".bin")));
        CHECK(Json::parse(contents_of(golden / "frames" / (message + ".json"))).at("message_type") == message);
    }
    const Json submit = Json::parse(contents_of(golden / "frames/Submit.json"));
    std::vector<std::string> ops;
    for (const Json& command : submit.at("message").at("commands")) ops.push_back(command.value("op_type", ""));
    CHECK(ops == alternatives_of("diorama.fb.Op"));
}

TEST_CASE("the schemas read the golden frames as they always have") {
    CHECK(misread_in(golden / "frames") == std::vector<std::string>{});
}

TEST_CASE("the codec keeps every value of the golden frames") {
    TempDir folder;
    for (const auto& file : files_in(golden / "frames", ".bin")) {
        INFO(file);
        const std::string text = contents_of(file);
        const std::vector<std::uint8_t> bytes{text.begin(), text.end()};
        folder.write(file.filename().string(), bytes_of(protocol::decode(bytes).value()));
    }
    CHECK(misread_in(folder.path()) == std::vector<std::string>{});
}

TEST_CASE("the trace can spell every golden frame") {
    std::string frames;
    const auto messages = alternatives_of("diorama.fb.Message");
    for (const std::string& message : messages) frames += contents_of(golden / "frames" / (message + ".bin"));
    std::vector<std::string> spelled;
    for (const Json& line : json_lines(run(program_path("diorama"), {"decode", "-"}, frames).out)) {
        spelled.push_back(line.value("type", ""));
    }
    CHECK(spelled == messages);
}

TEST_CASE("the schemas conform to the kept ones") {
    for (const auto& kept : files_in(golden, ".fbs")) {
        INFO(kept);
        CHECK(breach_in(schemas, kept.filename()).empty());
    }
    for (const auto& file : files_in(schemas, ".fbs")) CHECK(fs::exists(golden / file.filename()));
}

TEST_CASE("a schema that breaks old frames does not conform") {
    const auto [file, before, after] = GENERATE(table<std::string, std::string, std::string>({
        {"wire.fbs", "table Done { request", "table Done { note: string; request"},
        {"wire.fbs", "ticks: uint = 1", "ticks: uint = 2"},
        {"wire.fbs", "deltas: ulong", "deltas: uint"},
        {"wire.fbs", "Hello, Welcome,", "Welcome, Hello,"},
        {"scene.fbs", "box, sphere", "sphere, box"},
    }));
    INFO(after);
    TempDir folder;
    write_edited(folder, file, before, after);
    CHECK_THAT(breach_in(folder.path(), "wire.fbs"), Catch::Contains("conform"));
}

TEST_CASE("a schema may grow and the golden frames notice a last field that is dropped") {
    TempDir folder;
    SECTION("it grows") {
        write_edited(folder, "wire.fbs", "deltas: ulong;", "deltas: ulong; note: string;");
        CHECK(breach_in(folder.path(), "wire.fbs").empty());
        CHECK(misread_in(golden / "frames", folder.path()).empty());
    }
    SECTION("it shrinks") {
        write_edited(folder, "wire.fbs", "ticks: uint = 1;", "");
        CHECK(misread_in(golden / "frames", folder.path()) == std::vector<std::string>{"Step/message/ticks"});
    }
}

}  // namespace diorama::testing
