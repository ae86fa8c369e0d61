// JSON batches, parsed, applied and ticked.
#include "protocol/codec/wire.hpp"
#include "server/gltf/export.hpp"
#include "server/gltf/import.hpp"
#include "tests/fuzz/targets/samples.hpp"
#include "tests/fuzz/targets/target.hpp"
#include "tests/fuzz/targets/witnessed_scene.hpp"

namespace diorama::fuzz {
namespace {

enum CommandsOption : std::uint8_t { arrays_only = 1, two_users = 2, long_ticks = 4, then_export = 8, then_read = 16 };

void check_round_trips(const Batch& commands) {
    const std::string text = to_json_lines(commands);
    require_equal(text, to_json_lines(parse_batch(text).value()), "a batch survives JSON");
    const auto message = protocol::decode(protocol::encode(protocol::Submit{.commands = commands}).bytes());
    require_equal(text, to_json_lines(std::get<protocol::Submit>(*message).commands), "a batch survives the wire");
}

Status apply_text(server::Authority& scene, std::string_view text, BatchSyntax syntax, const std::string& author) {
    DIORAMA_LET(commands, parse_batch(text, syntax));
    check_round_trips(commands);
    const server::Portrait before = portray_all(scene);
    const auto receipt = scene.apply(commands, {.author = author});
    if (receipt) return {};
    require_equal(before, portray_all(scene), "a refused batch changes nothing");
    return receipt.error();
}

void check_export(server::Authority& scene) {
    server::AssetLibrary library;
    const auto model = server::gltf::write_model(library, scene.scene().pin(), scene.scheduler().whole());
    if (accepted(model)) server::gltf::read_model(model->glb, {}).value();
}

bool run_commands(const Input& input) {
    WitnessedScene world;
    server::Authority& scene = world.owner().authority();
    const BatchSyntax syntax = input.has(arrays_only) ? BatchSyntax::array : BatchSyntax::array_or_lines;
    bool all_accepted = true;
    for (std::size_t index = 0; const Bytes& piece : input.pieces) {
        const std::string_view text = text_of(piece);
        const Status applied = apply_text(scene, text, syntax, input.has(two_users) && ++index % 2 == 0 ? "b" : "a");
        all_accepted &= accepted(applied);
        if (!applied) require(line_of(applied.error(), text) <= text.size(), "an error's line is in the text");
        world.owner().step({.dt = input.has(long_ticks) ? 7.3 : 0.13, .ticks = 2}, [](const auto&) {});
        world.settle();
    }
    if (input.has(then_export)) check_export(scene);
    if (input.has(then_read)) require(is_utf8(Tree{scene.scene(), {}}.to_json()), "a scene's JSON is UTF-8");
    world.close_and_check();
    return all_accepted;
}

std::vector<Input> commands_seeds() {
    std::vector<Input> seeds{{arrays_only, {to_bytes("\xEF\xBB\xBF" + demo_text())}}};
    for (const auto& episode : episodes()) {
        Input& seed = seeds.emplace_back(Input{then_export | then_read});
        for (const Batch& commands : episode) seed.pieces.push_back(to_bytes(to_json_lines(commands)));
    }
    return seeds;
}

}  // namespace

Target commands_target() { return {"commands", Syntax::batch, run_commands, commands_seeds}; }

}  // namespace diorama::fuzz
