// Makes a node inside an embedded server, and reads it back through a socket.
#include <diorama/client.hpp>
#include <diorama/server.hpp>
#include <iostream>

int main() {
    using namespace diorama;
    auto server = Server::start().value();
    const auto build = [](LiveScene& scene) { scene.apply({op::Ensure{"/fan", {.position = Vec3{0, 4, 0}}}}).value(); };
    server.with_scene("lab", {}, build).value();
    auto client = Client::connect({.server = server.url(), .scene = "lab"}).value();
    client.read([](const Tree& tree) { std::cout << tree.find("fan")->world_position().y << '\n'; });
}
