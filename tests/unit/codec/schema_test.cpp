#include <catch2/catch.hpp>

#include "protocol/codec/command_descriptions.hpp"
#include "protocol/codec/message_descriptions.hpp"
#include "tests/unit/codec/schema_check.hpp"

namespace diorama::protocol {

struct StrayCamera {
    Projection projection = Projection::perspective;
    float fov_x = 60;
    double height = 2;
    float near = 1;
};
BOOST_DESCRIBE_STRUCT(StrayCamera, (), (projection, fov_x, height, near))

TEST_CASE("the descriptions agree with the schemas") {
    CHECK(SchemaCheck{"wire"}.faults<Message>("diorama.fb.Frame") == std::vector<std::string>{});
}

TEST_CASE("the schema check finds a wrong name or type or default and a missing member") {
    CHECK(SchemaCheck{"scene"}.faults<StrayCamera>("diorama.fb.Camera") ==
          std::vector<std::string>{
              "diorama.fb.Camera.fov_x is named fov_y in the schema",
              "diorama.fb.Camera.height has another type",
              "diorama.fb.Camera.near has another default",
              "diorama.fb.Camera has more fields in the schema",
          });
}

TEST_CASE("enums go to and from their names") {
    CHECK(enum_name(Curve::sine_in_out) == "sine_in_out");
    CHECK(enum_name(static_cast<Curve>(200)) == "unknown");
    CHECK(enum_from_name<Space>("world") == Space::world);
    CHECK(!enum_from_name<Space>("World"));
}

}  // namespace diorama::protocol
