// Embeds the server, and drops a ball with C++ physics. Any client can watch it until standard input ends.
#include <diorama/server.hpp>
#include <iostream>
#include <limits>

using namespace diorama;

namespace {

void set_up(LiveScene& scene) {
    scene.apply({op::Ensure{"/ball", {.position = Vec3{0, 5, 0}}}, op::Attach{"/ball", {.data = Mesh{Shape::sphere}}}})
        .value();

    const auto fall = [velocity = 0.0](LiveScene& scene, double dt) mutable {
        velocity -= 9.81 * dt;
        const double height = scene.tree().find("/ball")->pose().position.y + velocity * dt;
        scene.apply({op::Set{"/ball", {.position = Vec3{0, std::abs(height), 0}}}}).value();
        if (height >= 0) return;
        velocity = 9;
        scene.apply({op::Emit{.name = "bounce", .node = "/ball"}}).value();
    };
    scene.on_update("/ball", 0, fall).value();

    const auto report = [](LiveScene& /*scene*/, const NodeChange& change) {
        if (change.kind == NodeChange::Kind::destroyed) std::cout << "a client took the ball\n" << std::flush;
    };
    scene.on_change("/ball", report).value();
}

}  // namespace

int main() try {
    auto server = Server::start().value();
    server.with_scene("demo", {}, set_up).value();
    std::cout << server.url() << '\n' << std::flush;
    std::cin.ignore(std::numeric_limits<std::streamsize>::max());
    server.stop().value();
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
