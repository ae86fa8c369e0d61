#include "server/gltf/document.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "protocol/codec/json_text.hpp"
#include "protocol/model_file/model_file.hpp"
#include "protocol/support.hpp"

namespace diorama::server::gltf {
namespace {

using protocol::Json;

/// Such as "meshes[0].primitives[2]".
std::string path_to(const Json& root, const Json* wanted) {
    struct Level {
        const Json* holder;
        Json::const_iterator at;
    };
    if (wanted == &root) return {};
    std::vector<Level> levels{{&root, root.begin()}};
    while (true) {
        auto& [holder, at] = levels.back();
        if (at == holder->end()) {
            levels.pop_back();
            DIORAMA_ASSERT(!levels.empty());
            ++levels.back().at;
        } else if (&*at == wanted) {
            break;
        } else if (at->is_structured()) {
            levels.push_back({&*at, at->begin()});
        } else {
            ++at;
        }
    }
    std::string path;
    for (const auto& [holder, at] : levels) {
        if (holder->is_array()) {
            path += fmt::format("[{}]", at - holder->begin());
        } else {
            path.append(path.empty() ? "" : ".").append(protocol::path_step(at.key()));
        }
    }
    return path;
}

}  // namespace

Document::Document(std::size_t decoded_bytes_max)
    : root_{std::make_unique<Json>()}, decoded_bytes_max_{decoded_bytes_max} {}
Document::~Document() = default;

Status Document::parse(std::string_view json) { return protocol::parse_model_json(json, *root_); }

Field::Field(Document& document, const Json* value, const Json* holder, std::string_view key)
    : document_{&document},
      value_{value && !value->is_null() ? value : nullptr},
      nearest_{value ? value : holder},
      missing_key_{value ? std::string_view{} : key} {}

bool Field::is(bool fitting, std::string_view kind) const {
    if (value_ && !fitting) fail(fmt::format("must be {}", kind));
    return value_ && fitting;
}

bool Field::is_object() const { return value_ && value_->is_object(); }

Field Field::operator[](std::string_view key) const {
    if (!is(is_object(), "an object")) return {*document_, nullptr, nearest_, missing_key_};
    const auto found = value_->find(key);
    return {*document_, found == value_->end() ? nullptr : &*found, value_, key};
}

Field Field::required() const {
    if (!value_) fail("is required");
    return *this;
}

std::size_t Field::size() const { return is(value_ && value_->is_array(), "an array") ? value_->size() : 0; }

Field Field::at(std::size_t index) const {
    return {*document_, index < size() ? &(*value_)[index] : nullptr, nearest_, missing_key_};
}

std::vector<Field> Field::elements() const {
    std::vector<Field> fields;
    const std::size_t count = size();
    fields.reserve(count);
    for (std::size_t index = 0; index < count; ++index) fields.push_back(at(index).required());
    return fields;
}

std::vector<std::pair<std::string_view, Field>> Field::members() const {
    std::vector<std::pair<std::string_view, Field>> fields;
    if (!is(is_object(), "an object")) return fields;
    for (auto member = value_->begin(); member != value_->end(); ++member) {
        fields.emplace_back(member.key(), Field{*document_, &*member, value_, {}});
    }
    return fields;
}

bool Field::flag(bool otherwise) const {
    return is(value_ && value_->is_boolean(), "true or false") ? value_->get<bool>() : otherwise;
}

std::string_view Field::text(std::string_view otherwise) const {
    return is(value_ && value_->is_string(), "a string") ? *value_->get_ptr<const std::string*>() : otherwise;
}

float Field::number(float otherwise) const {
    if (!is(value_ && value_->is_number(), "a number")) return otherwise;
    // The shortest spelling of the largest float is a little above it.
    constexpr double largest = std::numeric_limits<float>::max();
    const double number = value_->get<double>();
    if (!is(std::abs(number) <= largest * (1 + 2e-8), "within the range of a 32-bit float")) return otherwise;
    return static_cast<float>(std::clamp(number, -largest, largest));
}

std::size_t Field::whole(std::size_t otherwise) const {
    const double number = value_ && value_->is_number() ? value_->get<double>() : -1;
    const bool fits =
        number >= 0 && number <= std::numeric_limits<std::uint32_t>::max() && number == std::floor(number);
    return is(fits, "a whole number from 0 to 4294967295") ? static_cast<std::size_t>(number) : otherwise;
}

std::size_t Field::choice(std::span<const std::string_view> words) const {
    const auto found = std::ranges::find(words, text(words.front()));
    if (found != words.end()) return found - words.begin();
    fail(fmt::format("must be one of {}, not {}", fmt::join(words, ", "), quote(text())));
    return 0;
}

std::size_t Field::choice(std::span<const std::size_t> codes) const {
    const auto found = std::ranges::find(codes, whole(codes.front()));
    if (found != codes.end()) return found - codes.begin();
    fail(fmt::format("must be one of {}, not {}", fmt::join(codes, ", "), whole(0)));
    return 0;
}

std::vector<float> Field::numbers(std::size_t count) const {
    std::vector<float> values;
    if (value_ && size() != count) fail(fmt::format("must have {} numbers, not {}", count, size()));
    if (size() != count) return values;
    values.reserve(count);
    for (std::size_t index = 0; index < count; ++index) values.push_back(at(index).required().number(0));
    return values;
}

std::optional<std::size_t> Field::index_in(const Field& list) const {
    if (!value_) return std::nullopt;
    const std::size_t index = whole(list.size());
    if (index < list.size()) return index;
    if (document_->ok()) fail(fmt::format("is {}, but the length of {} is {}", index, list.place(), list.size()));
    return std::nullopt;
}

Field Field::follow(std::string_view list) const {
    const Field entries = document_->root()[list];
    const auto index = index_in(entries);
    return index ? entries.at(*index).required() : Field{*document_, nullptr, nearest_, missing_key_};
}

std::string Field::json() const { return value_ ? value_->dump() : "null"; }

std::string Field::place() const {
    std::string path = path_to(*document_->root_, nearest_);
    return path.append(path.empty() || missing_key_.empty() ? "" : ".").append(missing_key_);
}

void Field::fail(std::string_view problem, Errc code) const {
    if (document_->ok()) document_->error_ = Error{code, std::string{problem}}.in_field(place());
}

bool Field::spend(std::size_t count, std::size_t bytes_each) const {
    if (!document_->ok()) return false;
    const std::size_t limit = document_->decoded_bytes_max_;
    if (bytes_each > 0 && count > (limit - document_->decoded_bytes_) / bytes_each) {
        fail(fmt::format("takes the model over the limit of {} decoded bytes", limit), Errc::limit_exceeded);
        return false;
    }
    document_->decoded_bytes_ += count * bytes_each;
    return true;
}

}  // namespace diorama::server::gltf
