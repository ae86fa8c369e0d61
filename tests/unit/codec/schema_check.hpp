// Checks a described type, and all that it holds, against a compiled schema: names, order, types and defaults.
//
//     CHECK(SchemaCheck{"wire"}.faults<Message>("diorama.fb.Frame") == std::vector<std::string>{});
#pragma once

#include <flatbuffers/reflection_generated.h>
#include <fmt/core.h>

#include <boost/mp11/algorithm.hpp>
#include <fstream>
#include <iterator>
#include <set>
#include <stdexcept>
#include <typeindex>

#include "protocol/codec/flat_layout.hpp"

namespace diorama::protocol {

class SchemaCheck {
public:
    /// `name` is that of a file in schemas/, without ".fbs".
    explicit SchemaCheck(const std::string& name) {
        std::ifstream file{DIORAMA_BINARY_DIR "/generated/schemas/" + name + ".bfbs", std::ios::binary};
        if (!file) throw std::runtime_error{"no compiled schema named " + name};
        bytes_.assign(std::istreambuf_iterator<char>{file}, {});
    }

    /// One line for each difference between T and the table named `table`.
    template <class T>
    std::vector<std::string> faults(const char* table) && {
        const auto* object = schema().objects()->LookupByKey(table);
        if (expect(object, table, "is not in the schema")) check_object<T>(*object);
        return std::move(faults_);
    }

private:
    using Fields = std::vector<const reflection::Field*>;

    [[nodiscard]] const reflection::Schema& schema() const { return *reflection::GetSchema(bytes_.data()); }

    bool expect(bool holds, const std::string& where, std::string_view otherwise) {
        if (!holds) faults_.push_back(fmt::format("{} {}", where, otherwise));
        return holds;
    }

    static Fields in_order(const reflection::Object& object) {
        Fields fields(object.fields()->size());
        for (const auto* field : *object.fields()) fields.at(field->id()) = field;
        return fields;
    }

    template <class T>
    static constexpr reflection::BaseType scalar_type() {
        using namespace reflection;
        if constexpr (std::is_enum_v<T>) {
            return scalar_type<std::underlying_type_t<T>>();
        } else if constexpr (std::is_same_v<T, bool>) {
            return Bool;
        } else if constexpr (std::is_floating_point_v<T>) {
            return sizeof(T) == sizeof(float) ? Float : Double;
        } else {
            constexpr std::array types{Byte, UByte, Short, UShort, Int, UInt, Long, ULong};
            return types[(2 * std::countr_zero(sizeof(T))) + (std::is_signed_v<T> ? 0 : 1)];
        }
    }

    template <class T>
    void check_object(const reflection::Object& object) {
        if (!checked_.emplace(typeid(T), &object).second) return;
        const auto name = object.name()->str();
        const auto fields = in_order(object);
        if (!expect(object.is_struct() == flat::Inline<T>, name, "differs in being a struct")) return;
        if constexpr (flat::Inline<T>) {
            expect(object.bytesize() == sizeof(T) && object.minalign() == alignof(T), name, "has another layout");
        }
        if constexpr (FloatTuple<T>) {
            for (const auto* field : fields) expect(field->type()->base_type() == reflection::Float, name, "is mixed");
        } else if constexpr (is_instance<T, std::variant>) {
            if (expect(fields.size() == 2, name, "must hold one union")) check_field(*fields[1], T{}, name);
        } else {
            check_members<T>(fields, name);
        }
    }

    template <class T>
    void check_members(const Fields& fields, const std::string& name) {
        const T defaults{};
        std::size_t slots = 0;
        for_each_member<T>([&](auto member) {
            const auto& fallback = defaults.*member.pointer;
            const auto where = name + "." + member.name;
            slots += flat::slots_of<std::remove_cvref_t<decltype(fallback)>>;
            if (!expect(slots <= fields.size(), where, "is not in the schema")) return;
            const auto& field = *fields[slots - 1];
            expect(field.name()->str() == member.name, where, "is named " + field.name()->str() + " in the schema");
            check_field(field, fallback, where);
            if constexpr (is_flat_struct<T>) {
                const auto offset = reinterpret_cast<const char*>(&fallback) - reinterpret_cast<const char*>(&defaults);
                expect(field.offset() == offset, where, "lies elsewhere in its struct");
            }
        });
        expect(slots >= fields.size(), name, "has more fields in the schema");
    }

    template <class T>
    void check_field(const reflection::Field& field, const T& fallback, const std::string& where) {
        if constexpr (is_instance<T, std::optional>) {
            expect(field.optional() && !fallback, where, "must be absent by default");
            check_type<typename T::value_type>(*field.type(), field.type()->base_type(), where);
        } else {
            if constexpr (Scalar<T>) {
                const auto declared = std::is_floating_point_v<T> ? static_cast<T>(field.default_real())
                                                                  : static_cast<T>(field.default_integer());
                expect(!field.optional() && declared == fallback, where, "has another default");
            } else if constexpr (requires { fallback.empty(); }) {
                expect(fallback.empty(), where, "must be empty by default");
            }
            check_type<T>(*field.type(), field.type()->base_type(), where);
        }
    }

    /// `base` is the type's own, or that of its elements.
    template <class T>
    void check_type(const reflection::Type& type, reflection::BaseType base, const std::string& where) {
        const auto is = [&](reflection::BaseType wanted) { return expect(base == wanted, where, "has another type"); };
        if constexpr (Scalar<T>) {
            is(scalar_type<T>());
            const bool agrees = expect(NamedEnum<T> == (type.index() >= 0), where, "differs in being an enum");
            if constexpr (NamedEnum<T>) {
                if (agrees) check_enum<T>(*schema().enums()->Get(type.index()));
            }
        } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, JsonText>) {
            is(reflection::String);
        } else if constexpr (is_instance<T, std::vector>) {
            if (is(reflection::Vector)) check_type<typename T::value_type>(type, type.element(), where);
        } else if constexpr (is_instance<T, Shared>) {
            check_type<typename T::Value>(type, base, where);
        } else {
            if constexpr (is_instance<T, std::variant>) {
                if (base == reflection::Union) return check_union<T>(*schema().enums()->Get(type.index()));
            }
            if (is(reflection::Obj)) check_object<T>(*schema().objects()->Get(type.index()));
        }
    }

    template <class Enum>
    void check_enum(const reflection::Enum& declared) {
        const auto name = declared.name()->str();
        expect(declared.values()->size() == enum_names<Enum>.size(), name, "has another number of values");
        boost::mp11::mp_for_each<boost::describe::describe_enumerators<Enum>>([&](auto enumerator) {
            const auto* value = declared.values()->LookupByKey(raw(enumerator.value));
            expect(value && value->name()->str() == enumerator.name && enum_name(enumerator.value) == enumerator.name,
                   name + "." + enumerator.name, "has another value");
        });
    }

    template <class Variant>
    void check_union(const reflection::Enum& declared) {
        constexpr auto count = std::variant_size_v<Variant>;
        if (!expect(declared.values()->size() == count, declared.name()->str(), "has other alternatives")) return;
        boost::mp11::mp_for_each<boost::mp11::mp_pop_front<boost::mp11::mp_iota_c<count>>>([&](auto index) {
            using Alternative = std::variant_alternative_t<index, Variant>;
            const auto& value = *declared.values()->Get(index);
            // Some alternatives have the same fields, so only their names can show a swap.
            const auto mangled = fmt::format("{}{}E", value.name()->size(), value.name()->str());
            expect(std::string_view{typeid(Alternative).name()}.ends_with(mangled), value.name()->str(), "has moved");
            check_object<Alternative>(*schema().objects()->Get(value.union_type()->index()));
        });
    }

    std::string bytes_;
    std::set<std::pair<std::type_index, const reflection::Object*>> checked_;
    std::vector<std::string> faults_;
};

}  // namespace diorama::protocol
