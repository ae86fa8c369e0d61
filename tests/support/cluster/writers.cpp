#include "tests/support/cluster/writers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <nlohmann/json.hpp>

#include "protocol/support.hpp"

namespace diorama::testing {
namespace {

using Json = nlohmann::json;

/// Leaves the daemons some of the processor.
constexpr Duration writing_pause{10};
constexpr std::size_t batches_on_their_way = 4;
constexpr std::size_t batches_of_progress = 5;

struct Fate {
    enum class Kind : std::uint8_t { pending, durable, refused, unknown };

    Kind kind = Kind::pending;
    std::uint64_t revision = 0;
    std::uint64_t node = 0;
    std::string error{};
};

Fate fate_of(const Result<Receipt>& receipt) {
    if (receipt) return {Fate::Kind::durable, raw(receipt->revision), raw(receipt->created.at(0))};
    const Errc code = receipt.error().code;
    const bool unknown = code == Errc::timed_out || code == Errc::expired;
    return {.kind = unknown ? Fate::Kind::unknown : Fate::Kind::refused, .error = receipt.error().message};
}

Fate fate_of(const HttpAnswer& answer) {
    const Json body = answer.json();
    if (answer.status == 200) return {Fate::Kind::durable, body.at("revision"), body.at("created").at(0)};
    return {.kind = answer.status / 100 == 4 ? Fate::Kind::refused : Fate::Kind::unknown,
            .error = body.at("error").at("message")};
}

/// What the server says of a scene.
struct Evidence {
    Evidence(const Daemon& reader, const std::string& scene) {
        const auto fetch = [&](const std::string& rest) {
            const HttpAnswer answer = reader.get(fmt::format("/v1/scenes/{}/{}", scene, rest));
            if (answer.status != 200) throw std::runtime_error{answer.body};
            return answer.json();
        };
        nodes = fetch("nodes").at("nodes");
        for (std::size_t place = 0; place < nodes.size(); ++place) places.emplace(nodes[place].at("name"), place);
        for (Json page = fetch("history");; page = fetch(fmt::format("history?before={}", history.begin()->first))) {
            for (const Json& entry : page.at("entries")) history.emplace(entry.at("revision"), entry);
            if (!page.at("more")) break;
        }
    }

    [[nodiscard]] bool has_entry(const Fate& fate, const std::string& author) const {
        const auto entry = history.find(fate.revision);
        if (entry == history.end() || entry->second.at("author") != author) return false;
        const Json& touched = entry->second.at("nodes");
        return std::find(touched.begin(), touched.end(), fate.node) != touched.end();
    }

    Json nodes;
    /// By name. Siblings are listed in the order of their creation.
    std::multimap<std::string, std::size_t> places;
    std::map<std::uint64_t, Json> history;
};

}  // namespace

struct Writers::Writer {
    [[nodiscard]] std::string node_name(std::size_t batch) const { return fmt::format("{}-{}", name, batch); }

    [[nodiscard]] std::vector<Fate> fates() const {
        const std::scoped_lock lock{mutex};
        return batches;
    }

    [[nodiscard]] std::size_t count(Fate::Kind kind, std::size_t from = 0) const {
        const std::scoped_lock lock{mutex};
        return std::ranges::count(std::span{batches}.subspan(from), kind, &Fate::kind);
    }

    std::size_t begin_batch() {
        const std::scoped_lock lock{mutex};
        batches.emplace_back();
        return batches.size() - 1;
    }

    void settle(std::size_t batch, Fate fate) {
        const std::scoped_lock lock{mutex};
        batches[batch] = std::move(fate);
    }

    void keep_writing(std::function<void()> write) {
        thread = std::jthread{[write = std::move(write)](const std::stop_token& stop) {
            for (; !stop.stop_requested(); std::this_thread::sleep_for(writing_pause)) write();
        }};
    }

    void submit() {
        const std::size_t batch = begin_batch();
        const auto settled = [this, batch](const Result<Receipt>& receipt) { settle(batch, fate_of(receipt)); };
        const Status queued = client->submit(
            {op::Create{{}, {.name = node_name(batch)}}, op::Translate{name, Vec3{1, 0, 0}}}, {.on_durable = settled});
        if (!queued) settled(queued.error());
    }

    void post(const Daemon& daemon, const std::string& scene) {
        const std::size_t batch = begin_batch();
        const auto body = fmt::format(
            R"([{{"op":"create","name":"{}"}},{{"op":"translate","node":"{}","by":[1,0,0]}}])", node_name(batch), name);
        try {
            settle(batch, fate_of(daemon.post(fmt::format("/v1/scenes/{}/commands?user={}", scene, name), body)));
        } catch (const std::exception& lost) {
            settle(batch, {.kind = Fate::Kind::unknown, .error = lost.what()});
        }
    }

    [[nodiscard]] std::string faults(const Evidence& evidence) const {
        std::string found;
        std::size_t present = 0;
        std::size_t last_place = 0;
        const auto all = fates();
        for (std::size_t batch = 0; batch < all.size(); ++batch) {
            const Fate& fate = all[batch];
            const auto expect = [&](bool kept, std::string_view otherwise) {
                if (!kept) found += fmt::format("{} {} {}\n", node_name(batch), otherwise, fate.error);
            };
            const std::size_t copies = evidence.places.count(node_name(batch));
            present += copies;
            expect(copies <= 1, "was applied twice");
            expect(fate.kind != Fate::Kind::pending, "was never answered");
            expect(fate.kind != Fate::Kind::refused || copies == 0, "was refused, and yet applied");
            if (fate.kind != Fate::Kind::durable) continue;
            expect(copies > 0, "was durable, and is lost");
            if (copies == 0) continue;
            const std::size_t place = evidence.places.find(node_name(batch))->second;
            expect(place > std::exchange(last_place, place), "is out of order");
            expect(evidence.nodes[place].at("id") == fate.node, "has another node than its receipt");
            expect(evidence.has_entry(fate, name), "is not in the history at its receipt's revision");
        }
        const auto counter = evidence.places.find(name);
        if (counter == evidence.places.end() || evidence.nodes[counter->second].at("position").at(0) != present) {
            found += fmt::format("the counter of {} is not {}\n", name, present);
        }
        return found;
    }

    std::string name;
    mutable std::mutex mutex;
    std::vector<Fate> batches;
    /// Null if it writes over HTTP.
    std::unique_ptr<Client> client;
    std::jthread thread;
};

Writers::Writers(std::string scene) : scene_{std::move(scene)} {}
Writers::~Writers() = default;

Writers::Writer& Writers::new_writer() {
    Writer& writer = *writers_.emplace_back(std::make_unique<Writer>());
    writer.name = fmt::format("writer{}", writers_.size());
    return writer;
}

void Writers::add(const std::string& servers) {
    Writer& writer = new_writer();
    writer.client = std::make_unique<Client>(
        Client::connect({.server = servers, .scene = scene_, .user = writer.name, .timeout = patience}).value());
    writer.client->apply({op::Ensure{'/' + writer.name}}).value();
    writer.keep_writing([&writer] {
        if (writer.count(Fate::Kind::pending) < batches_on_their_way) writer.submit();
    });
}

void Writers::add_http(const Daemon& daemon) {
    Writer& writer = new_writer();
    daemon.apply(scene_, fmt::format(R"([{{"op":"create","name":"{}"}}])", writer.name));
    writer.keep_writing([this, &writer, &daemon] { writer.post(daemon, scene_); });
}

void Writers::await_progress() const {
    std::map<const Writer*, std::size_t> earlier;
    for (const auto& writer : writers_) earlier[writer.get()] = writer->fates().size();
    for (const auto& writer : writers_) {
        const std::size_t from = earlier[writer.get()];
        if (wait_until([&] { return writer->count(Fate::Kind::durable, from) >= batches_of_progress; })) continue;
        const auto all = errors();
        throw std::runtime_error{
            fmt::format("{} of {} is stuck. {}", writer->name, scene_, all.empty() ? "" : all.back())};
    }
}

std::vector<std::string> Writers::errors() const {
    std::vector<std::string> messages;
    for (const auto& writer : writers_) {
        for (const Fate& fate : writer->fates()) {
            if (!fate.error.empty()) messages.push_back(fate.error);
        }
    }
    return messages;
}

std::string Writers::finish(const Daemon& reader) {
    for (const auto& writer : writers_) writer->thread.request_stop();
    for (const auto& writer : writers_) {
        writer->thread.join();
        if (writer->client) writer->client->flush().value();
    }
    const Evidence evidence{reader, scene_};
    std::string found;
    for (const auto& writer : writers_) {
        found += writer->faults(evidence);
        if (!writer->client) continue;
        writer->client->sync().value();
        const auto replica = Json::parse(writer->client->read([](const Tree& tree) { return tree.to_json(); }));
        if (replica.at("nodes") != evidence.nodes) found += fmt::format("the replica of {} differs\n", writer->name);
    }
    return found;
}

}  // namespace diorama::testing
