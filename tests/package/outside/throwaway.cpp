// Makes a node in the test kit's daemon.
#include <diorama/testkit.hpp>
#include <iostream>

int main() {
    using namespace diorama;
    auto daemon = testkit::Daemon::start().value();
    auto scene = daemon.connect("lab").value();
    scene.apply({op::Ensure{"/crate", {.position = Vec3{0, 5, 0}}}}).value();
    scene.read([](const Tree& tree) { std::cout << tree.find("crate")->world_position().y << '\n'; });
}
