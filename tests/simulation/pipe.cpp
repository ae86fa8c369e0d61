#include "tests/simulation/pipe.hpp"

#include <boost/core/demangle.hpp>

namespace diorama::simulation {
namespace {

std::string details_of(const protocol::Message& message) {
    const Overloaded details{
        [](const protocol::Welcome& welcome) { return fmt::format(" client {}", raw(welcome.identity.client)); },
        [](const protocol::Failure& failure) { return " " + failure.error.to_string(); },
        [](const protocol::Refused& refused) { return fmt::format(" {} {}", refused.sequence, refused.error.message); },
        [](const protocol::Subscribe& request) {
            return request.resume ? fmt::format(" from revision {}", raw(request.resume->revision)) : "";
        },
        [](const protocol::Delta& delta) {
            if (!delta.compressed.empty()) return std::string{" compressed"};
            return fmt::format(" {}{}{}", raw(delta.revision), delta.snapshot ? " snapshot" : "",
                               delta.more ? " more" : "");
        },
        [](const auto& other) -> std::string {
            if constexpr (requires { other.sequence; }) return " " + std::to_string(other.sequence);
            return {};
        },
    };
    return std::visit(details, message);
}

std::string describe(Bytes frame) {
    const auto message = protocol::decode(frame);
    if (!message) return message.error().to_string();
    const std::string type =
        boost::core::demangle(std::visit([](auto& each) { return typeid(each).name(); }, *message));
    const std::string heading = type.substr(type.rfind(':') + 1) + details_of(*message);
    // It has its connection's number, which counts on from one run to the next.
    if (std::holds_alternative<protocol::Welcome>(*message)) return fmt::format("{} ({} bytes)", heading, frame.size());
    const auto hash = std::hash<std::string>{}({frame.begin(), frame.end()});
    return fmt::format("{} ({} bytes, {:08x})", heading, frame.size(), static_cast<std::uint32_t>(hash));
}

}  // namespace

void Pipe::write(Bytes bytes) {
    if (ended_) return;
    on_its_way_.insert(on_its_way_.end(), bytes.begin(), bytes.end());
    schedule();
}

void Pipe::end() {
    if (!std::exchange(ended_, true)) schedule();
}

void Pipe::cut() {
    on_its_way_.resize(world_.random.below(on_its_way_.size() + 1));
    end();
}

void Pipe::schedule() {
    if (std::exchange(scheduled_, true)) return;
    const bool late = world_.strikes(Fault::delay, 30);
    world_.loop.after(late ? world_.random.between(10ms, 100ms) : world_.random.between(50us, 2ms),
                      [this] { deliver(); });
}

void Pipe::deliver() {
    if (const auto left = std::chrono::ceil<Duration>(stalled_until_ - world_.loop.now()); left > 0us && !abandoned_) {
        return world_.loop.after(left, [this] { deliver(); });
    }
    scheduled_ = false;
    const bool split = on_its_way_.size() > 1 && world_.strikes(Fault::split_frame, 6);
    const std::size_t size = split ? 1 + world_.random.below(on_its_way_.size() - 1) : on_its_way_.size();
    splitter_.append(Bytes{on_its_way_}.first(size));
    on_its_way_.erase(on_its_way_.begin(), on_its_way_.begin() + static_cast<std::ptrdiff_t>(size));

    while (!abandoned_) {
        const auto frame = splitter_.next();
        if (!frame) return world_.fail("{} got bytes that are no frame", receiver_.name);
        if (frame->empty()) break;
        if (world_.tracing()) world_.note("{} gets {}", receiver_.name, describe(*frame));
        receiver_.on_frame(*frame);
    }
    if (abandoned_) return;
    if (!on_its_way_.empty()) return schedule();
    if (!ended_) return;
    abandoned_ = true;
    world_.note("{} sees the connection end", receiver_.name);
    receiver_.on_end();
}

}  // namespace diorama::simulation
