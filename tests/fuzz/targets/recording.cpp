// A recording's file, read into a replica, and turned back into batches for a real scene.
#include <fstream>
#include <iterator>

#include "client/cpp/recording_file.hpp"
#include "client/cpp/reenactor.hpp"
#include "protocol/codec/wire.hpp"
#include "tests/fuzz/targets/checks.hpp"
#include "tests/fuzz/targets/samples.hpp"
#include "tests/fuzz/targets/scripted_client.hpp"
#include "tests/fuzz/targets/target.hpp"
#include "tests/support/temp_dir.hpp"

namespace diorama::fuzz {
namespace {

/// Without it, each piece is a frame, and is given its right checksum.
enum RecordingOption : std::uint8_t { whole_file = 1 };

std::string write_recording(const Input& input) {
    static testing::TempDir folder;
    if (input.has(whole_file)) return folder.write("input", input.pieces.empty() ? "" : text_of(input.pieces.front()));
    auto writer = client::RecordingWriter::create(folder.file("input"), IfExists::overwrite).value();
    for (const Bytes& frame : input.pieces) writer.write({}, frame).value();
    // finish() would wait for the disk.
    writer.write({}, {}).value();
    return folder.file("input");
}

Status reenact(client::RecordingReader& reader, server::Authority& target) {
    const protocol::ClientId player = target.admit_client();
    target.clients().connect(player);
    std::uint64_t next_id = server::ClientTable::first_ids(player).first;
    client::Reenactor reenactor{[&](std::uint64_t count) { return IdRange{next_id, next_id += count}; }};
    client::Replica replica;
    for (std::uint64_t sequence = 1;;) {
        DIORAMA_LET(entry, reader.next());
        if (entry.frame.empty()) return {};
        DIORAMA_LET(message, protocol::decode(entry.frame));
        auto* const chunk = std::get_if<protocol::Delta>(&message);
        if (chunk == nullptr) return reader.damaged("it holds no delta");
        DIORAMA_LET(update, replica.take(std::move(*chunk), true));
        if (!update) continue;
        DIORAMA_LET(batches, reenactor.batches_for(replica.scene(), *update));
        for (const Batch& commands : batches) {
            DIORAMA_TRY(target.apply(commands, {.client = player, .sequence = sequence++}));
        }
        require(replica.scene().state().node_count == target.scene().state().node_count,
                "a replay has the recording's nodes");
    }
}

bool run_recording(const Input& input) {
    auto reader = client::RecordingReader::open(write_recording(input));
    if (!accepted(reader)) return false;
    server::Authority target;
    target.start(server::Authority::Keeping::nothing);
    const Status played = reenact(*reader, target);
    check_tree(target.scene());
    return accepted(played);
}

std::vector<Input> recording_seeds() {
    std::vector<Input> seeds;
    for (std::size_t episode = 0; episode < episodes().size(); ++episode) {
        auto frames = converse(static_cast<std::uint8_t>(episode), encoding_for(episode)).from_server;
        std::erase_if(frames, [](const Bytes& frame) {
            return !std::holds_alternative<protocol::Delta>(protocol::decode(frame).value());
        });
        seeds.push_back({0, std::move(frames)});
    }
    std::ifstream file{write_recording(seeds.front()), std::ios::binary};
    seeds.push_back({whole_file, {Bytes(std::istreambuf_iterator<char>{file}, {})}});
    return seeds;
}

}  // namespace

Target recording_target() { return {"recording", Syntax::message, run_recording, recording_seeds}; }

}  // namespace diorama::fuzz
