// Usage: golden_writer FOLDER
//
// Writes a sample of each message, as JSON for flatc. Every field is set, and none to its default.
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "protocol/trace/wire_schema.hpp"

namespace {

using diorama::protocol::fields_in_order;
using Json = nlohmann::ordered_json;

/// Numbers count up, so that two fields which changed places would show.
class Sampler {
public:
    /// If the table has a union, it holds the alternative of that number.
    Json sample(const reflection::Object& object, int alternative = 1) {
        open_.push_back(&object);
        Json members = Json::object();
        for (const auto* field : fields_in_order(object)) {
            const reflection::Type& type = *field->type();
            const std::string name = field->name()->str();
            if (type.base_type() == reflection::Union) {
                const auto& chosen = *values_of(type).LookupByKey(alternative);
                members[name + "_type"] = chosen.name()->str();
                members[name] = sample(object_of(*chosen.union_type()));
            } else if (type.base_type() == reflection::Vector) {
                if (Json items = list(*field); !items.empty()) members[name] = std::move(items);
            } else if (type.base_type() != reflection::UType && may_nest(type.base_type(), type)) {
                members[name] = value(*field, type.base_type());
            }
        }
        open_.pop_back();
        return members;
    }

    /// One for each alternative of the table's union, or just one.
    std::vector<Json> samples(const reflection::Object& object) {
        const int count = alternatives_in(object);
        std::vector<Json> all(count);
        for (int at = 0; at < count; ++at) all[at] = sample(object, at + 1);
        return all;
    }

    [[nodiscard]] int alternatives_in(const reflection::Object& object) const {
        for (const auto* field : *object.fields()) {
            const reflection::Type& type = *field->type();
            if (type.base_type() == reflection::Union) return static_cast<int>(values_of(type).size()) - 1;
        }
        return 1;
    }

private:
    [[nodiscard]] const reflection::Object& object_of(const reflection::Type& type) const {
        return *schema_.objects()->Get(type.index());
    }

    [[nodiscard]] const flatbuffers::Vector<flatbuffers::Offset<reflection::EnumVal>>& values_of(
        const reflection::Type& type) const {
        return *schema_.enums()->Get(type.index())->values();
    }

    /// A table that can hold itself does so once.
    [[nodiscard]] bool may_nest(reflection::BaseType base, const reflection::Type& type) const {
        return base != reflection::Obj || std::ranges::count(open_, &object_of(type)) < 2;
    }

    Json list(const reflection::Field& field) {
        const reflection::Type& type = *field.type();
        if (!may_nest(type.element(), type)) return Json::array();
        if (type.element() == reflection::Obj && alternatives_in(object_of(type)) > 1) return samples(object_of(type));
        return Json::array({value(field, type.element())});
    }

    Json value(const reflection::Field& field, reflection::BaseType base) {
        if (base == reflection::Obj) return sample(object_of(*field.type()));
        const std::int64_t number = ++count_;
        if (field.type()->index() >= 0) return enumerator(field);
        switch (base) {
            case reflection::String: return fmt::format(R"("{} {} é")", field.name()->str(), number);  // Also JSON.
            case reflection::Bool: return field.default_integer() == 0;
            case reflection::Float:
            case reflection::Double: return static_cast<double>(number) + 0.25;
            case reflection::Int: return -number;
            case reflection::UByte: return 128 + number % 128;
            case reflection::ULong: return 1'000'000'000'000 + number;  // Over 32 bits, and exact in any JSON reader.
            default: return 1000 + number;
        }
    }

    [[nodiscard]] std::string enumerator(const reflection::Field& field) const {
        const auto& values = values_of(*field.type());
        const auto* const last = values.Get(values.size() - 1);
        return (last->value() == field.default_integer() ? values.Get(0) : last)->name()->str();
    }

    const reflection::Schema& schema_ = diorama::protocol::wire_schema();
    std::vector<const reflection::Object*> open_;
    std::int64_t count_ = 0;
};

void write_samples(const std::string& folder) {
    const reflection::Object& root = *diorama::protocol::wire_schema().root_table();
    for (int message = 1; message <= Sampler{}.alternatives_in(root); ++message) {
        const Json frame = Sampler{}.sample(root, message);
        std::ofstream file;
        file.exceptions(std::ios::failbit | std::ios::badbit);
        file.open(fmt::format("{}/{}.json", folder, frame.at("message_type").get<std::string>()));
        file << frame.dump(1) << '\n';
        file.close();
    }
}

}  // namespace

int main(int count, char** words) try {
    if (count != 2) throw std::invalid_argument{"usage: golden_writer FOLDER"};
    write_samples(words[1]);
    return 0;
} catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
