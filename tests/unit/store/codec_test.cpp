#include <catch2/catch.hpp>
#include <diorama/limits.hpp>

#include "server/journal/record_codec.hpp"
#include "server/journal/record_descriptions.hpp"
#include "server/journal/record_pieces.hpp"
#include "server/journal/seal.hpp"
#include "tests/unit/codec/schema_check.hpp"

namespace diorama::server::journal {
namespace {

constexpr store::Entry heading{{store::SceneUid{7}, store::Series::journal, 3}, Revision{9}, 1234};

struct Encoded {
    explicit Encoded(Record record) {
        Writes writes;
        add_parts(writes, entry, std::move(record));
        for (auto& write : writes) blobs.push_back(std::move(std::get<store::Part>(write).blob));
    }

    [[nodiscard]] Record decode() const {
        auto whole = decode_part(entry, 0, blobs[0]).value();
        for (std::uint32_t index = 1; index < blobs.size(); ++index) {
            REQUIRE(whole.continues);
            auto piece = decode_part(entry, index, blobs[index]).value();
            whole.continues = piece.continues;
            join(whole.record, std::move(piece.record));
        }
        REQUIRE_FALSE(whole.continues);
        return std::move(whole.record);
    }

    store::Entry entry = heading;
    std::vector<store::Blob> blobs;
};

Record sample(std::uint32_t rows) {
    Record record{.revision = Revision{9}, .author = "ann", .summary = "create", .clock = {.time = 2.5}};
    record.clients = ClientChanges{.next_range = 77};
    record.reservation = Reservation{Revision{100}, 5, ClientId{6}};
    record.scheduler.last_serial = Serial{4};
    for (std::uint32_t row = 0; row < rows; ++row) {
        record.before.destroyed.push_back(NodeId{row});
        record.after.names.add(row, "node " + std::to_string(row));
        record.after.positions.add(row, Vec3{static_cast<float>(row)});
        record.scheduler.actions.elapsed.push_back(row);
        record.clients->rows.push_back({.client = ClientId{row}, .answers = {{.sequence = row}}});
    }
    return record;
}

}  // namespace

TEST_CASE("the store's schema agrees with the descriptions of a record") {
    CHECK(protocol::SchemaCheck{"store"}.faults<Record>("diorama.fb.Record") == std::vector<std::string>{});
}

TEST_CASE("a record comes back from its pieces as it was") {
    const auto piece_bytes = GENERATE(as<std::size_t>{}, 1, 700, 1'000'000);
    auto pieces = split(sample(50), piece_bytes);
    CHECK((pieces.size() == 1) == (piece_bytes == 1'000'000));
    for (auto& piece : std::span{pieces}.subspan(1)) {
        CHECK(weight_bytes(piece) < sizeof(Record) + piece_bytes + sizeof(ClientRow) + sizeof(Answer));
        join(pieces.front(), std::move(piece));
    }
    CHECK(Encoded{pieces.front()}.blobs == Encoded{sample(50)}.blobs);
}

TEST_CASE("a large record is stored in small compressed parts") {
    Record record;
    const Metadata heavy{{{"text", {std::string(limits::mebibyte, '1')}}}};
    for (protocol::Handle node = 0; node < 20; ++node) record.after.metadata.add(node, heavy);
    const Encoded encoded{record};
    CHECK(encoded.entry.parts > 5);
    CHECK(encoded.entry.bytes < limits::mebibyte);
    CHECK(encoded.decode().after.metadata == record.after.metadata);
}

// The reader refuses a buffer that grows too much in memory, and must never refuse one that we wrote.
TEST_CASE("records of the values that are smallest on disk and largest in memory can be read back") {
    constexpr std::size_t many = 30'000;
    Record record;
    SECTION("commands") { record.scheduler.timers.added = {Timer{.commands = Batch(many, op::Create{})}}; }
    SECTION("actions") {
        const Action parts{.type = ActionType::spawn, .actions = std::vector<Action>(3 * many)};
        record.scheduler.actions.started = {{.action = parts}};
    }
    SECTION("keys") { record.scheduler.clips.added = {Clip{.tracks = {{.keys = Keys{std::vector<Key>(3 * many)}}}}}; }
    SECTION("entities") {
        const Entities sprites{std::vector<Entity>(1000, {.id = EntityId{1}, .data = Sprite{}})};
        for (protocol::Handle node = 0; node < 30; ++node) record.after.entities.add(node, sprites);
    }
    CHECK(weight_bytes(Encoded{record}.decode()) == weight_bytes(record));
}

TEST_CASE("any flipped bit or lost end of a part is found") {
    const Encoded encoded{sample(GENERATE(1U, 60U))};
    const auto& blob = encoded.blobs.at(0);
    REQUIRE(decode_part(heading, 0, blob));
    std::size_t missed = 0;
    for (std::size_t at = 0; at < blob.size(); ++at) {
        auto changed = blob;
        changed[at] ^= 1U << (at % 8);
        missed += decode_part(heading, 0, changed) ? 1 : 0;
        changed = blob;
        changed.resize(at);
        missed += decode_part(heading, 0, changed) ? 1 : 0;
    }
    CHECK(missed == 0);
}

TEST_CASE("a part is refused under any heading but its own") {
    const Encoded encoded{sample(1)};
    std::vector<store::Entry> others(6, heading);
    others[0].key.scene = store::SceneUid{8};
    others[1].key.series = store::Series::checkpoints;
    others[2].key.position = 4;
    others[3].revision = Revision{10};
    others[4].time_us = 1235;
    others[5].kind = 1;
    for (const auto& other : others) CHECK(decode_part(other, 0, encoded.blobs[0]).error().code == Errc::damaged);
    CHECK(decode_part(heading, 1, encoded.blobs[0]).error().code == Errc::damaged);
}

TEST_CASE("a part with a good checksum and no record in it is damaged") {
    const store::Blob noise(100, 0xAB);
    CHECK(decode_part(heading, 0, seal(noise, false, part_seed(heading, 0))).error().code == Errc::damaged);
}

}  // namespace diorama::server::journal
