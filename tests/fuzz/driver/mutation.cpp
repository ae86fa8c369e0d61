#include "tests/fuzz/driver/mutation.hpp"

#include <boost/endian/conversion.hpp>
#include <diorama/json.hpp>
#include <nlohmann/json.hpp>

#include "protocol/codec/validate.hpp"
#include "protocol/codec/wire.hpp"
#include "protocol/model_file/model_file.hpp"
#include "server/journal/record_descriptions.hpp"
#include "tests/fuzz/driver/value_mutator.hpp"
#include "tests/fuzz/targets/samples.hpp"
#include "tests/fuzz/targets/stored_records.hpp"

namespace diorama::fuzz {
namespace {

using protocol::Json;

// Each of these returns false if the piece is too broken for it.

bool mutate_message(Bytes& piece, Dice& dice) {
    auto message = protocol::decode(piece);
    if (!message) return false;
    ValueMutator{dice}.change(*message);
    piece = to_bytes(protocol::encode(*message).bytes());
    return true;
}

bool mutate_record(Bytes& piece, Dice& dice) {
    auto record = read_stored({&piece, 1});
    if (!record) return false;
    // A replay never reads it.
    record->before = {};
    ValueMutator{dice}.change(*record);
    piece = stored_form(std::move(*record)).front();
    return true;
}

bool mutate_batch(Bytes& piece, Dice& dice) {
    auto commands = parse_batch(text_of(piece));
    if (!commands) return false;
    ValueMutator{dice}.change(*commands);
    std::erase_if(*commands, [](const Command& command) { return !protocol::validate(command); });
    piece = to_bytes(to_json_lines(*commands));
    return true;
}

Json& any_part(Json& whole, Dice& dice) {
    Json* part = &whole;
    while (part->is_structured() && !part->empty() && !dice.one_in(8)) {
        part = &*std::next(part->begin(), static_cast<std::ptrdiff_t>(dice.below(part->size())));
    }
    return *part;
}

bool mutate_json(Bytes& piece, Dice& dice) {
    Json whole;
    if (!protocol::parse_model_json(text_of(piece), whole)) return false;
    Json other = any_part(whole, dice);
    Json& part = any_part(whole, dice);
    if (part.is_number() && !dice.one_in(8)) {
        auto integer = part.is_number_unsigned() ? part.get<std::uint64_t>() : 0;
        ValueMutator{dice}.change(integer);
        part = dice.one_in(part.is_number_float() ? 1 : 4) ? Json(dice.pick(telling_numbers)) : Json(integer);
    } else if (part.is_string() && !dice.one_in(4)) {
        mutate_bytes(part.get_ref<std::string&>());
    } else if (part.is_array() && !part.empty()) {
        dice.rearrange(part.get_ref<Json::array_t&>());
    } else if (part.is_object() && !part.empty()) {
        part.erase(std::next(part.begin(), static_cast<std::ptrdiff_t>(dice.below(part.size()))));
    } else {
        part = std::move(other);
    }
    piece = to_bytes(whole.dump(-1, ' ', false, Json::error_handler_t::replace));
    return true;
}

bool mutate_content(Bytes& piece, Syntax syntax, Dice& dice) {
    switch (syntax) {
        case Syntax::message: return mutate_message(piece, dice);
        case Syntax::record: return mutate_record(piece, dice);
        case Syntax::batch: return mutate_batch(piece, dice);
        case Syntax::json: return mutate_json(piece, dice);
        case Syntax::bytes: break;
    }
    return false;
}

/// A piece that began with its own size, as a FlatBuffer does, goes on doing so.
void mutate_spelling(Bytes& piece) {
    constexpr std::size_t prefix_bytes = sizeof(std::uint32_t);
    const bool prefixed =
        piece.size() >= prefix_bytes && boost::endian::load_little_u32(piece.data()) == piece.size() - prefix_bytes;
    mutate_bytes(piece);
    if (prefixed && piece.size() >= prefix_bytes) {
        boost::endian::store_little_u32(piece.data(), static_cast<std::uint32_t>(piece.size() - prefix_bytes));
    }
}

/// The larger of two, since it has more to change.
Bytes& any_piece(Input& input, Dice& dice) {
    Bytes& first = dice.pick(input.pieces);
    Bytes& second = dice.pick(input.pieces);
    return first.size() > second.size() ? first : second;
}

}  // namespace

void mutate(Input& input, Syntax syntax, Dice& dice) {
    if (input.pieces.empty()) input.pieces.emplace_back();
    if (dice.one_in(20)) {
        input.options ^= 1U << dice.below(8);
    } else if (dice.one_in(12)) {
        dice.rearrange(input.pieces);
    } else if (Bytes& piece = any_piece(input, dice); dice.one_in(5) || !mutate_content(piece, syntax, dice)) {
        mutate_spelling(piece);
    }
}

void cross(Input& input, const Input& other, Dice& dice) {
    if (other.pieces.empty()) return;
    const auto place = static_cast<std::ptrdiff_t>(dice.below(input.pieces.size() + 1));
    input.pieces.insert(input.pieces.begin() + place, dice.pick(other.pieces));
}

}  // namespace diorama::fuzz
