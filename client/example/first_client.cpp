#include <diorama/client.hpp>
#include <iostream>

int main(int argc, char** argv) try {
    using namespace diorama;
    ClientOptions options{.scene = "lab", .create = SceneSettings{}};
    if (argc > 1) options.server = argv[1];

    auto scene = Client::connect(options).value();
    scene.on_change([](const Tree&, const NodeChange& change) { std::cout << to_string(change.kind) << '\n'; });
    scene.apply({op::Ensure{"/arm", {.position = Vec3{0, 1, 0}}}, op::Ensure{"/arm/hand"}}).value();
    scene.read(
        [](const Tree& tree) { std::cout << "the hand is at y = " << tree.find("hand")->world_position().y << '\n'; });
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
