#include "protocol/trace/wire_schema.hpp"

#include "embedded/wire_bfbs_generated.h"

namespace diorama::protocol {

const reflection::Schema& wire_schema() {
    // A copy, since nothing aligns the embedded bytes.
    static const std::vector<std::uint8_t> bytes(fb::FrameBinarySchema{}.begin(), fb::FrameBinarySchema{}.end());
    return *reflection::GetSchema(bytes.data());
}

std::vector<const reflection::Field*> fields_in_order(const reflection::Object& object) {
    std::vector<const reflection::Field*> fields(object.fields()->size());
    for (const reflection::Field* field : *object.fields()) fields.at(field->id()) = field;
    return fields;
}

}  // namespace diorama::protocol
