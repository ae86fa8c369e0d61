// A server's frames into the client's core.
#include <zstd.h>

#include "protocol/codec/wire.hpp"
#include "tests/fuzz/targets/samples.hpp"
#include "tests/fuzz/targets/scripted_client.hpp"
#include "tests/fuzz/targets/target.hpp"

namespace diorama::fuzz {
namespace {

/// The bits below these are the ScriptedClient's. Deltas are wrapped here, so that a mutated one is wrapped rightly.
enum ReplicaOption : std::uint8_t { compressed_deltas = 64, chunked_deltas = 128 };

protocol::Frame zstd_wrapped(const protocol::Frame& chunk) {
    Bytes packed(ZSTD_compressBound(chunk.size()));
    packed.resize(ZSTD_compress(packed.data(), packed.size(), chunk.bytes().data(), chunk.size(), 1));
    return protocol::encode(protocol::Delta{.compressed = std::move(packed)});
}

std::vector<protocol::Delta> in_two_chunks(protocol::Delta delta) {
    protocol::Delta last{.revision = delta.revision, .more = std::exchange(delta.more, true)};
    last.snapshot = delta.snapshot;
    last.changes.places = std::exchange(delta.changes.places, {});
    last.changes.destroyed = std::exchange(delta.changes.destroyed, {});
    last.changes.left = std::exchange(delta.changes.left, {});
    return {std::move(delta), std::move(last)};
}

void hear_wrapped(ScriptedClient& client, const Input& input, const Bytes& frame) {
    auto message = protocol::decode(frame);
    auto* const delta = message ? std::get_if<protocol::Delta>(&*message) : nullptr;
    if (delta == nullptr) return client.hear(frame);
    for (auto& chunk : input.has(chunked_deltas) ? in_two_chunks(*delta) : std::vector{*delta}) {
        const protocol::Frame plain = protocol::encode(std::move(chunk));
        client.hear((input.has(compressed_deltas) ? zstd_wrapped(plain) : plain).bytes());
    }
}

bool run_replica(const Input& input) {
    ScriptedClient client{input.options};
    for (const Bytes& frame : input.pieces) {
        input.has(compressed_deltas | chunked_deltas) ? hear_wrapped(client, input, frame) : client.hear(frame);
        client.take_frames();
    }
    return client.close_and_check();
}

std::vector<Input> replica_seeds() {
    std::vector<Input> seeds;
    for (const unsigned manner : {0U + ScriptedClient::optimistic + ScriptedClient::interpolating,
                                  0U + ScriptedClient::unreported + chunked_deltas + compressed_deltas}) {
        for (unsigned episode = 0; episode < episodes().size(); ++episode) {
            const auto options = static_cast<std::uint8_t>(manner + episode);
            seeds.push_back({options, converse(options, encoding_for(seeds.size())).from_server});
        }
    }
    return seeds;
}

}  // namespace

Target replica_target() { return {"replica", Syntax::message, run_replica, replica_seeds}; }

}  // namespace diorama::fuzz
