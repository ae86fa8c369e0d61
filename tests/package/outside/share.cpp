// One client of the server in argv[1] builds an arm, and another reads where its hand is.
#include <diorama/client.hpp>
#include <iostream>

#if __has_include("protocol/support.hpp")
#error "Diorama's internal headers are on the include path"
#endif

int main(int /*argc*/, char** argv) {
    using namespace diorama;
    auto writer = Client::connect({.server = argv[1], .scene = "lab", .create = SceneSettings{}}).value();
    auto reader = Client::connect({.server = argv[1], .scene = "lab"}).value();
    writer
        .apply({op::Ensure{"/arm", {.position = Vec3{0, 1, 0}}}, op::Ensure{"/arm/hand", {.position = Vec3{0, 2, 0}}}})
        .value();
    reader.sync().value();
    reader.read([](const Tree& tree) { std::cout << tree.find("hand")->world_position().y << '\n'; });
}
