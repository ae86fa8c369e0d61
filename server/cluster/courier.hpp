// Carries connections and requests to other members, on threads of its own.
#pragma once

#include "server/cluster/atlas.hpp"
#include "server/cluster/hold.hpp"

namespace diorama::server {

struct Lane;

/// The answer of a member that does not own the scene, or no longer does. The request did nothing.
HttpResponse turned_away();
bool was_turned_away(const HttpResponse& response);

class Courier final : public Cluster {
public:
    /// A destination, and how much longer it is waited for.
    struct Itinerary {
        /// The same, once a try has failed.
        [[nodiscard]] Itinerary after(Error failure) const { return {to, hold, std::move(failure)}; }

        Destination to;
        Hold hold;
        /// What is given as the cause if the time runs out.
        Error last_failure{Errc::unavailable, "no daemon can take the scene at present"};
    };
    /// Called in place of all else, on any thread, if the destination is this daemon or a scene that does not exist.
    /// If it then finds that the scene has moved, it can set out again.
    using Here = std::function<void(const Itinerary&)>;
    using RequestHere = std::function<void(const Itinerary&, HttpRequest, HttpReply)>;

    Courier(Atlas& atlas, const Tenure& tenure, std::string key, const std::string& ca_file, unsigned threads,
            Metrics& metrics);
    Courier(const Courier&) = delete;
    Courier& operator=(const Courier&) = delete;
    ~Courier() override;

    [[nodiscard]] std::vector<Member> members() const override { return atlas_.members(); }
    [[nodiscard]] MemberId self() const override { return tenure_.id(); }
    [[nodiscard]] const std::string& key() const override { return key_; }

    std::unique_ptr<Uplink> connect(Destination to, protocol::Hello hello, UplinkHandler handler) override {
        return connect(plan(std::move(to)), std::move(hello), std::move(handler), {});
    }
    void ask(Destination to, HttpRequest request, HttpReply reply) override {
        ask(plan(std::move(to)), std::move(request), std::move(reply), {});
    }

    [[nodiscard]] Itinerary plan(Destination to) const {
        return {std::move(to), {Instant::clock::now(), tenure_.lease()}};
    }
    [[nodiscard]] std::unique_ptr<Uplink> connect(Itinerary itinerary, protocol::Hello hello, UplinkHandler handler,
                                                  Here here);
    void ask(Itinerary itinerary, HttpRequest request, HttpReply reply, RequestHere here);

    /// Nothing is called after it.
    void stop();

private:
    Lane& next_lane();

    Atlas& atlas_;
    const Tenure& tenure_;
    std::string key_;
    std::vector<std::unique_ptr<Lane>> lanes_;
    std::atomic<std::size_t> trips_ = 0;
};

}  // namespace diorama::server
