#include <catch2/catch.hpp>
#include <diorama/limits.hpp>
#include <glm/gtc/quaternion.hpp>
#include <numeric>
#include <span>

#include "protocol/model/identical.hpp"
#include "tests/unit/owner/fixtures.hpp"

namespace diorama::server {
namespace {

constexpr SceneSettings unstored{.clock = ClockKind::manual, .in_memory = true};

/// Nodes spread over a 1 km cube, each with its own speed and spin.
class Swarm {
public:
    Swarm(Theatre& theatre, std::size_t count) : theatre_{theatre}, order_(count) {
        op::CreateMany create;
        for (std::size_t index = 0; index < count; ++index) {
            const Vec3 position{between(-500, 500), between(-500, 500), between(-500, 500)};
            create.positions.push_back(position);
            create.orientations.push_back(glm::angleAxis(between(0, 6.28F), direction()));
            steps_.push_back(
                {direction() * between(0.5, 5) / 60.0F, glm::angleAxis(between(0.2F, 2) / 60, direction())});
        }
        ids_ = theatre.apply({create})->created;
        std::iota(order_.begin(), order_.end(), 0);
    }

    /// Moves some random nodes on by 1/60 s.
    void advance(std::size_t count) {
        std::ranges::shuffle(order_, random_);
        op::SetMany set;
        for (const std::size_t index : std::span{order_}.first(count)) {
            const Pose& pose = theatre_.state().poses[*theatre_.owner->authority().scene().find(ids_[index])];
            set.nodes.push_back(ids_[index]);
            set.positions.push_back(pose.position + steps_[index].position);
            set.orientations.push_back(steps_[index].orientation * pose.orientation);
        }
        theatre_.apply({set}).value();
    }

private:
    float between(float least, float most) { return std::uniform_real_distribution{least, most}(random_); }
    Vec3 direction() {
        std::normal_distribution<float> any;
        return glm::normalize(Vec3{any(random_), any(random_), any(random_)});
    }

    Theatre& theatre_;
    std::mt19937 random_{1};
    std::vector<NodeId> ids_;
    std::vector<Pose> steps_;
    std::vector<std::size_t> order_;
};

/// Whether the peer's poses are, bit for bit, what its encoding makes of the scene's.
bool holds_scene(const TestPeer& peer, const Theatre& theatre) {
    const protocol::SceneState expected = as_sent(theatre.state(), peer.wishes.encoding);
    return std::ranges::all_of(expected.subtree(root_slot), [&](Slot slot) {
        const auto own = peer.replica.find(expected.ids[slot]);
        return own && protocol::identical(peer.replica.state().poses[*own], expected.poses[slot]);
    });
}

std::size_t earlier_poses(Theatre& theatre) { return theatre.owner->authority().editor().index().earlier_poses.size(); }

Encoding each_encoding() { return GENERATE(Encoding::plain, Encoding::packed, Encoding::quantised); }

}  // namespace

TEST_CASE("a moving node takes at most 19 bytes packed and 7.5 quantised") {
    constexpr std::size_t moving = 1000;
    Theatre theatre{unstored};
    Swarm swarm{theatre, 10'000};
    const auto [encoding, bytes_max] = GENERATE(std::pair{Encoding::packed, 19.0}, std::pair{Encoding::quantised, 7.5});
    const auto peer = theatre.subscribe({}, {.encoding = encoding});
    for (int tick = 0; tick < 5; ++tick) {
        peer->delta_bytes = 0;
        swarm.advance(moving);
        peer->read();
        CHECK(static_cast<double>(peer->delta_bytes) / moving <= bytes_max);
    }
    CHECK(holds_scene(*peer, theatre));
}

TEST_CASE("quantised does not drift and never rounds the scene") {
    Theatre theatre{unstored};
    const auto peer = theatre.subscribe({}, {.encoding = Encoding::quantised});
    theatre.apply({op::Ensure{"/snail"}}).value();
    // Each step is far smaller than the encoding's own, so rounding the steps would lose them all.
    Pose pose;
    for (int tick = 0; tick < 3000; ++tick) {
        pose.position += Vec3{1e-4, -2e-4, 3e-5};
        pose.orientation = glm::angleAxis(5e-5F * static_cast<float>(tick), Vec3{0, 0.6, 0.8});
        theatre.apply({op::Set{"snail", {.position = pose.position, .orientation = pose.orientation}}}).value();
        peer->read();
        const Pose got = peer->tree().find("snail")->pose();
        REQUIRE(glm::distance(got.position, pose.position) <= 0.001);
        REQUIRE(glm::degrees(2 * glm::length(got.orientation - pose.orientation)) <= 0.05);
    }
    CHECK(theatre.owner->live().tree().find("snail")->pose().position == pose.position);
}

TEST_CASE("an exact encoding keeps the sign of zero") {
    Theatre theatre{unstored};
    const Vec3 minus_zero{-0.0F, 0, 0};
    theatre.apply({op::Create{.properties = {.name = "early", .position = minus_zero}}}).value();
    const auto peer = theatre.subscribe({}, {.encoding = GENERATE(Encoding::plain, Encoding::packed)});
    CHECK(std::signbit(peer->tree().find("early")->pose().position.x));

    theatre.apply({op::Set{"early", {.position = Vec3{1}}}}).value();
    theatre.apply({op::Set{"early", {.position = -minus_zero}}}).value();
    peer->read();
    CHECK(std::signbit(peer->tree().find("early")->pose().position.y));
    CHECK(holds_scene(*peer, theatre));
}

TEST_CASE("100 equal subscribers cause one encode in each encoding also after one has lagged or resumed") {
    Theatre theatre{unstored};
    Swarm swarm{theatre, 20};
    const protocol::Subscribe wishes{.encoding = each_encoding()};
    std::vector<std::shared_ptr<TestPeer>> peers(100);
    for (auto& peer : peers) {
        peer = theatre.subscribe({}, wishes);
        swarm.advance(5);
        for (const auto& reader : std::span{peers}.subspan(1)) {
            if (reader) reader->read();
        }
    }
    peers[0]->read();
    peers[1]->disconnect();
    swarm.advance(5);
    peers[1]->connect(*theatre.owner);
    peers[1]->resume();
    theatre.run();
    CHECK(theatre.metrics.catch_ups.value() == 1);

    const auto encoded = theatre.metrics.deltas_encoded.value();
    swarm.advance(5);
    CHECK(theatre.metrics.deltas_encoded.value() == encoded + 1);
    for (const auto& peer : peers) {
        peer->read();
        REQUIRE(holds_scene(*peer, theatre));
    }
    CHECK(theatre.metrics.snapshots_sent.value() == peers.size());
}

TEST_CASE("differences that come in chunks are from one revision while the scene goes on") {
    Theatre theatre{unstored};
    Swarm swarm{theatre, 100};
    const auto peer = theatre.subscribe({}, {.encoding = each_encoding(), .compress = true});
    // Long names fill a chunk with few nodes.
    const std::vector names(600, std::string(limits::name_bytes, 'n'));
    const Batch both{op::CreateMany{.names = names, .positions = std::vector(names.size(), Vec3{2})},
                     op::Translate{theatre.state().ids[50], Vec3{0.25}}};
    theatre.apply(both).value();
    swarm.advance(100);
    peer->chunks = 0;
    peer->read();
    CHECK(peer->chunks > 1);
    theatre.run();
    peer->read();
    swarm.advance(100);
    peer->read();
    CHECK(holds_scene(*peer, theatre));
}

TEST_CASE("more changed poses than one frame takes are packed in several") {
    constexpr std::size_t count = 140'000;
    Theatre theatre{unstored};
    const auto ids = theatre.apply({op::CreateMany{.positions = std::vector(count, Vec3{1})}})->created;
    const auto peer = theatre.subscribe({}, {.encoding = Encoding::packed});
    op::SetMany set{.nodes = ids};
    for (std::size_t row = 0; row < count; ++row) set.positions.emplace_back(row, 1, 2);
    peer->chunks = 0;
    theatre.apply({set}).value();
    peer->read();
    CHECK(peer->chunks == 2);
    CHECK(holds_scene(*peer, theatre));
}

TEST_CASE("a snapshot is compressed only for a subscriber that asks") {
    Theatre theatre{unstored};
    theatre.apply({op::CreateMany{.names = std::vector<std::string>(5000, "crate")}}).value();
    const Encoding encoding = each_encoding();
    const auto plain = theatre.subscribe({}, {.encoding = encoding});
    const auto compressed = theatre.subscribe({}, {.encoding = encoding, .compress = true});
    CHECK(compressed->delta_bytes < plain->delta_bytes / 3);
    CHECK((portray(compressed->replica.state()) == portray(plain->replica.state())));
}

TEST_CASE("a change of encoding brings a snapshot and loses no event") {
    Theatre theatre{unstored};
    Swarm swarm{theatre, 20};
    const Encoding first = each_encoding();
    const Encoding second = GENERATE(Encoding::packed, Encoding::quantised);
    const auto peer = theatre.subscribe({}, {.encoding = first});
    theatre.owner->authority().apply({op::Emit{.name = "bell"}}).value();
    peer->wishes.encoding = second;
    peer->watch();
    theatre.run();
    swarm.advance(10);
    peer->read();
    CHECK(holds_scene(*peer, theatre));
    CHECK(theatre.metrics.snapshots_sent.value() == (first == second ? 1 : 2));
    CHECK(peer->events.size() == 1);
    CHECK_FALSE(peer->events_missed);
}

TEST_CASE("earlier poses are kept only for what moved since a subscriber's last delta") {
    Theatre theatre{unstored};
    Swarm swarm{theatre, 100};
    const auto prompt = theatre.subscribe({}, {.encoding = Encoding::packed});
    swarm.advance(10);
    CHECK(earlier_poses(theatre) == 0);

    const auto slow = theatre.subscribe({}, {.encoding = Encoding::packed, .rate = 1});
    swarm.advance(10);
    CHECK(earlier_poses(theatre) == 20);

    SECTION("until it is sent the next") { theatre.run(std::chrono::seconds{1}); }
    SECTION("or leaves") {
        slow->disconnect();
        swarm.advance(10);
    }
    SECTION("or stops reading") {
        for (std::size_t second = 0; second <= limits::window_deltas; ++second) {
            swarm.advance(10);
            theatre.run(std::chrono::seconds{1});
        }
    }
    CHECK(earlier_poses(theatre) == 0);
}

TEST_CASE("a subscriber whose earlier poses were forgotten gets absolute ones") {
    Theatre theatre{unstored};
    Swarm swarm{theatre, 10};
    const auto prompt = theatre.subscribe({}, {.encoding = Encoding::packed});
    const auto slow = theatre.subscribe({}, {.encoding = Encoding::quantised, .rate = 1});
    for (std::size_t round = 0; round < protocol::EarlierPoses::marks_max + 10; ++round) {
        swarm.advance(1);
        prompt->read();
    }
    CHECK(earlier_poses(theatre) <= 2 * protocol::EarlierPoses::marks_max);
    theatre.run(std::chrono::seconds{1});
    slow->read();
    CHECK(holds_scene(*slow, theatre));
    CHECK(theatre.metrics.snapshots_sent.value() == 2);
}

TEST_CASE("earlier poses stay within their limit") {
    protocol::EarlierPoses poses;
    poses.mark(Revision{1});
    for (Slot slot = 0; slot <= protocol::EarlierPoses::values_max; ++slot) poses.note<field::Scale>(slot, {}, {});
    CHECK(poses.size() == 0);
    CHECK_FALSE(poses.remembers(Revision{1}));
}

}  // namespace diorama::server
