#include <catch2/catch.hpp>
#include <cfloat>
#include <fstream>
#include <glm/gtc/quaternion.hpp>
#include <random>
#include <sstream>

#include "protocol/delta/applier.hpp"
#include "protocol/model/identical.hpp"
#include "protocol/packing/packer.hpp"
#include "protocol/packing/unpacker.hpp"

namespace diorama::protocol {
namespace {

using Bytes = std::vector<std::uint8_t>;

Bytes from_hex(std::string text) {
    std::erase(text, '|');
    std::istringstream words{text};
    Bytes bytes;
    for (unsigned byte = 0; words >> std::hex >> byte;) bytes.push_back(static_cast<std::uint8_t>(byte));
    return bytes;
}

/// The fenced blocks of the page, in order.
std::vector<Bytes> documented_examples() {
    std::ifstream page{DIORAMA_SOURCE_DIR "/docs/encodings.md"};
    std::vector<Bytes> examples;
    std::optional<std::string> block;
    for (std::string line; std::getline(page, line);) {
        if (line != "```") {
            if (block) *block += line + ' ';
        } else if (block) {
            examples.push_back(from_hex(*std::exchange(block, std::nullopt)));
        } else {
            block.emplace();
        }
    }
    return examples;
}

Changes binding(const std::vector<Handle>& handles) {
    Changes changes;
    for (const Handle handle : handles) changes.bound.add(handle, NodeId{handle});
    return changes;
}

Changes unpacked(Unpacker& unpacker, const Bytes& packed, const std::vector<Handle>& bound = {}) {
    Changes changes = binding(bound);
    unpacker.unpack(packed, changes).value();
    return changes;
}

template <class Field>
Bytes packed(Encoding encoding, const std::vector<Handle>& handles, const std::vector<typename Field::Value>& values,
             const std::vector<typename Field::Value>& earlier = {}) {
    Packer packer{encoding};
    packer.add<Field>(handles, values, earlier);
    return std::move(packer).finish();
}

/// Sends each value as the difference from the one before it, and gives `check` it and what arrived.
template <class Field>
void send_in_turn(Encoding encoding, const std::vector<typename Field::Value>& values, auto&& check) {
    Unpacker unpacker;
    unpacked(unpacker, {}, {7});
    auto earlier = Field::get(NodeValues{});
    for (const auto& value : values) {
        const Changes changes = unpacked(unpacker, packed<Field>(encoding, {7}, {value}, {earlier}));
        check(value, (changes.*Field::column).values.at(0));
        earlier = value;
    }
}

/// The edges, and then finite floats of every size.
std::vector<Vec3> awkward_vectors() {
    std::vector<Vec3> vectors{{0, -0.0F, 1},
                              {-0.0F, 0, -1},
                              {FLT_MAX, -FLT_MAX, FLT_MIN},
                              {-FLT_MAX, FLT_MAX, FLT_TRUE_MIN},
                              {8192, -8192, std::nextafter(8192.0F, 0.0F)},
                              {1.0F / 2048, -3.0F / 2048, std::nextafter(8192.0F, FLT_MAX)}};
    std::mt19937 random{1};
    const auto any = [&](int least, int most) {
        return std::ldexp(std::uniform_real_distribution{-1.0F, 1.0F}(random),
                          std::uniform_int_distribution{least, most}(random));
    };
    while (vectors.size() < 2000) vectors.emplace_back(any(-149, 127), any(-14, 16), any(0, 10));
    return vectors;
}

std::vector<Quat> any_orientations() {
    std::vector<Quat> orientations{no_rotation, -no_rotation, {0.5, -0.5, 0.5, -0.5}, {0, 1, 0, 0}};
    std::mt19937 random{2};
    std::normal_distribution<float> any;
    while (orientations.size() < 2000) {
        orientations.push_back(glm::normalize(Quat{any(random), any(random), any(random), any(random)}));
    }
    return orientations;
}

}  // namespace

TEST_CASE("the documented examples are what is written and read") {
    const auto examples = documented_examples();
    REQUIRE(examples.size() == 5);
    Unpacker unpacker;

    SECTION("a list") {
        const std::vector<std::uint32_t> numbers{5, 0, 3, 21};
        Bytes written;
        append_list(numbers, written);
        CHECK(written == examples[0]);
        std::vector<std::uint32_t> read;
        PackedReader{examples[0]}.list(4, read).value();
        CHECK(read == numbers);
    }
    SECTION("packed") {
        const Vec3 first{1.5, -0.0F, 0};
        const Vec3 second{1.5001F, -0.0F, 0};
        CHECK(packed<field::Position>(Encoding::packed, {3}, {first}) == examples[1]);
        CHECK(packed<field::Position>(Encoding::packed, {3}, {second}, {first}) == examples[2]);
        CHECK(identical(unpacked(unpacker, examples[1], {3}).positions.values.at(0), first));
        CHECK(identical(unpacked(unpacker, examples[2]).positions.values.at(0), second));
    }
    SECTION("quantised") {
        const std::vector<Vec3> positions{{1, -0.25, 0}, {0.01, 0, 10000}};
        Changes scene{.positions = {{4, 1}, {positions[1], positions[0]}},
                      .orientations = {{1, 4}, {Quat{0.8F, 0, 0.6F, 0}, -no_rotation}},
                      .scales = {{4}, {{1, 1, 1.1}}}};
        Packer packer{Encoding::quantised};
        packer.take_poses(scene);
        CHECK(scene.empty());
        const auto bytes = std::move(packer).finish();
        CHECK(bytes == examples[3]);
        CHECK(packed<field::Position>(Encoding::quantised, {1, 4}, {{1.003, -0.25, 0}, {0.008, 0, 10000}}, positions) ==
              examples[4]);

        const Changes first = unpacked(unpacker, examples[3], {1, 4});
        CHECK(first.positions == ChangeColumn<Vec3>{{1, 4}, {{1, -0.25, 0}, {0.009765625, 0, 10000}}});
        CHECK(first.orientations == ChangeColumn<Quat>{{1, 4}, {Quat{0.79997069F, 0, 0.60003906F, 0}, -no_rotation}});
        CHECK(first.scales == ChangeColumn<Vec3>{{4}, {{1, 1, 1.0999756}}});
        CHECK(unpacked(unpacker, examples[4]).positions.values ==
              std::vector<Vec3>{{1027.0 / 1024, -0.25, 0}, {8.0 / 1024, 0, 10000}});
    }
}

TEST_CASE("a list gives back numbers of every length and takes at most 33 bits for each") {
    std::mt19937 random{3};
    for (unsigned round = 0; round < 400; ++round) {
        std::vector<std::uint32_t> numbers(1 + random() % 100);
        const unsigned usual_bits = round % 33;
        for (auto& number : numbers) {
            const auto bits = random() % 8 == 0 ? random() % 33 : usual_bits;
            number = static_cast<std::uint32_t>(std::uint64_t{random()} >> (32 - bits));
        }
        Bytes bytes;
        append_list(numbers, bytes);
        REQUIRE(bytes.size() <= 4 + (numbers.size() * 33 + 7) / 8);
        PackedReader reader{bytes};
        std::vector<std::uint32_t> read;
        reader.list(numbers.size(), read).value();
        REQUIRE(read == numbers);
        REQUIRE(reader.done());
    }
}

TEST_CASE("packed keeps every bit") {
    const auto same = [](const auto& sent, const auto& got) { REQUIRE(identical(sent, got)); };
    send_in_turn<field::Position>(Encoding::packed, awkward_vectors(), same);
    send_in_turn<field::Scale>(Encoding::packed, awkward_vectors(), same);
    send_in_turn<field::Orientation>(Encoding::packed, any_orientations(), same);
}

TEST_CASE("quantised keeps its bounds for values of every size") {
    send_in_turn<field::Position>(Encoding::quantised, awkward_vectors(), [](glm::dvec3 sent, glm::dvec3 got) {
        for (int axis = 0; axis < 3; ++axis) {
            REQUIRE(std::abs(sent[axis] - got[axis]) <= (std::abs(sent[axis]) < 8192 ? 1.0 / 2048 : 0));
        }
    });
    send_in_turn<field::Scale>(Encoding::quantised, awkward_vectors(), [](glm::dvec3 sent, glm::dvec3 got) {
        for (int axis = 0; axis < 3; ++axis) {
            REQUIRE(std::abs(sent[axis] - got[axis]) <= std::max<double>(std::abs(sent[axis]), FLT_MIN) / 16'384);
        }
    });
    send_in_turn<field::Orientation>(Encoding::quantised, any_orientations(), [](glm::dquat sent, glm::dquat got) {
        REQUIRE(std::abs(glm::length(got) - 1) < 1e-7);
        REQUIRE(glm::degrees(4 * std::asin(glm::length(sent - got) / 2)) <= 0.03);
    });
}

TEST_CASE("binding a handle again forgets its words") {
    Unpacker unpacker;
    unpacked(unpacker, packed<field::Scale>(Encoding::packed, {2}, {Vec3{5}}), {2});
    unpacked(unpacker, {}, {2});
    CHECK(unpacked(unpacker, packed<field::Scale>(Encoding::packed, {2}, {Vec3{3}}, {Vec3{1}})).scales.values ==
          std::vector{Vec3{3}});
}

TEST_CASE("each kind of damage to packed rows is refused by name") {
    const std::string handle = " 01 00 01 01 ";
    const std::string zeros = " 00 01 01  00 01 01  00 01 01 ";
    const auto [hex, problem] = GENERATE_COPY(table<std::string, std::string>({
        {"00" + handle + "00 01 01", "cut short"},
        {"00 01 00 ff ff ff ff 0f", "cut short"},
        {"03" + handle + zeros, "unknown kind"},
        {"20" + handle + zeros, "unknown kind"},
        {"10" + zeros, "no handles"},
        {"00 00 00 00" + zeros, "no handles"},
        {"00 ff ff ff ff 0f", "outnumber"},
        {"00 ff ff ff ff 1f", "over 32 bits"},
        {"00" + handle + zeros + "10" + zeros + "10" + zeros, "outnumber"},
        {"00 01 00 01 02" + zeros, "not bound"},
        {"00 01 20 01 01 ff ff ff ff" + zeros, "not bound"},
        {"00" + handle + "21 01 01 00 00 00 00 00", "over 32 bits"},
        {"00" + handle + "1f 01 04 00 00 00 00", "over 32 bits"},
        {"00" + handle + "00 01 03", "too many"},
        {"00" + handle + "00 01 00", "too few"},
        {"00" + handle + "00 02 01 00", "to spare"},
        {"05" + handle + zeros + "0d 01 01 ff 1f", "four zeros"},
    }));
    INFO(hex);
    Changes changes = binding({0, 2});
    const Status outcome = Unpacker{}.unpack(from_hex(hex), changes);
    REQUIRE_FALSE(outcome);
    CHECK(outcome.error().code == Errc::malformed);
    CHECK_THAT(outcome.error().message, Catch::Contains(problem));
}

TEST_CASE("a handle beyond the limit is refused before room is made for it") {
    Changes changes = binding({handle_end});
    CHECK_FALSE(Unpacker{}.unpack({}, changes));
}

TEST_CASE("packed rows with any bit flipped are refused or stay within their handles") {
    const Bytes whole = documented_examples().at(3);
    std::size_t refused = 0;
    for (std::size_t bit = 0; bit < whole.size() * 8; ++bit) {
        Bytes damaged = whole;
        damaged[bit / 8] ^= 1U << (bit % 8);
        Changes changes = binding({1, 4});
        refused += Unpacker{}.unpack(damaged, changes) ? 0 : 1;
        for (const auto* handles : {&changes.positions.nodes, &changes.orientations.nodes, &changes.scales.nodes}) {
            REQUIRE(handles->size() <= 2);
            REQUIRE(std::ranges::all_of(*handles, [](Handle handle) { return handle == 1 || handle == 4; }));
        }
    }
    CHECK(refused > whole.size() * 4);
}

}  // namespace diorama::protocol
