#include "server/cluster/courier.hpp"

#include "server/cluster/trip.hpp"
#include "server/host/claims.hpp"
#include "server/http/router.hpp"

namespace diorama::server {

protocol::Frame copy_frame(std::span<const std::uint8_t> frame, InputTicket ticket) {
    using Copy = std::pair<std::vector<std::uint8_t>, InputTicket>;
    const auto copy = std::make_shared<Copy>(std::vector(frame.begin(), frame.end()), std::move(ticket));
    return {copy, copy->first};
}

HttpResponse turned_away() { return error_response(scene_moving()); }

bool was_turned_away(const HttpResponse& response) {
    static const HttpResponse refusal = turned_away();
    return response.status == refusal.status && response.body == refusal.body;
}

Courier::Courier(Atlas& atlas, const Tenure& tenure, std::string key, const std::string& ca_file, unsigned threads,
                 Metrics& metrics)
    : atlas_{atlas}, tenure_{tenure}, key_{std::move(key)} {
    const auto budget = std::make_shared<WorkBudget>(Router::default_work_bytes);
    for (unsigned thread = 0; thread < threads; ++thread) {
        lanes_.push_back(std::make_unique<Lane>(Lane::Shared{atlas, tenure, metrics, key_, ca_file, budget}));
    }
}

Courier::~Courier() { stop(); }

void Courier::stop() {
    for (const auto& lane : lanes_) {
        lane->loop.io().stop();
        lane->loop.join();
    }
}

Lane& Courier::next_lane() { return *lanes_[trips_++ % lanes_.size()]; }

std::unique_ptr<Uplink> Courier::connect(Itinerary itinerary, protocol::Hello hello, UplinkHandler handler, Here here) {
    hello.cluster_key = key_;
    return start_frames_trip(next_lane(), std::move(itinerary), hello, std::move(handler), std::move(here));
}

void Courier::ask(Itinerary itinerary, HttpRequest request, HttpReply reply, RequestHere here) {
    start_http_trip(next_lane(), std::move(itinerary), std::move(request), std::move(reply), std::move(here));
}

}  // namespace diorama::server
