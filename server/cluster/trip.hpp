// What a connection and a request have in common on their way to a member. Private to this folder, since it includes
// Asio.
#pragma once

#include <boost/asio/awaitable.hpp>

#include "client/cpp/transport/channel.hpp"
#include "server/cluster/courier.hpp"
#include "server/http/call.hpp"
#include "server/net/doorbell.hpp"
#include "server/net/input_buffer.hpp"
#include "server/net/loop.hpp"

namespace diorama::server {

/// One thread, and what the trips on it share.
struct Lane {
    struct Shared {
        Atlas& atlas;
        const Tenure& tenure;
        Metrics& metrics;
        std::string key;
        std::string ca_file;
        std::shared_ptr<WorkBudget> budget;
    };
    /// An HTTP connection between two requests.
    struct Spare {
        MemberId member;
        std::shared_ptr<client::Channel> channel;
        Instant since;
    };

    explicit Lane(Shared shared) : shared{std::move(shared)} {}

    Shared shared;
    Loop loop;
    std::vector<Spare> spares;
};

/// It is made on any thread, and then runs on its lane's alone.
class Trip : public std::enable_shared_from_this<Trip> {
public:
    template <class T = void>
    using Task = boost::asio::awaitable<T>;

    Trip(Lane& lane, Courier::Itinerary itinerary, bool may_stay);
    Trip(const Trip&) = delete;
    Trip& operator=(const Trip&) = delete;
    virtual ~Trip() = default;

    /// Any thread may call the function, at any time. on_wake() follows.
    [[nodiscard]] std::function<void()> waker() const { return doorbell_.button(); }
    /// The lane takes the trip over, and destroys it when it has run.
    static void start(std::shared_ptr<Trip> trip);

protected:
    /// Takes it to that member. Returns why not, if it may be tried again.
    virtual Task<std::optional<Error>> visit(Member member) = 0;
    /// Either of these ends a trip that no visit has ended.
    virtual void stay(const Courier::Itinerary& itinerary) = 0;
    virtual void fail(const Error& cause) = 0;
    virtual void on_wake() {}

    Task<Status> dial(Member member);
    /// Takes a spare connection in place of dialling, if there is one.
    bool take_spare(const Member& member);
    void leave_spare(const Member& member);
    /// Adds to input().
    Task<Status> receive();
    Task<Status> write(sockets::Buffers buffers);
    /// Closes the connection. What is waiting on it fails with `cause`.
    void cut(Error cause);
    /// Nobody wants the outcome any more.
    void cancel();
    /// Waits for the next wake. Check the condition again after it.
    Task<> woken(Instant at_the_latest = Instant::max());

    [[nodiscard]] const Lane::Shared& shared() const { return lane_.shared; }
    [[nodiscard]] const std::shared_ptr<client::Channel>& channel() const { return channel_; }
    [[nodiscard]] const std::optional<Error>& cause_of_cut() const { return cut_; }
    /// Whether the member that is being visited has lost its lease, while this daemon still has its own.
    [[nodiscard]] bool outlived_member() const { return member_gone_ && *member_gone_ && shared().tenure.check(); }
    [[nodiscard]] const std::string& url() const { return url_; }
    InputBuffer& input() { return input_; }

private:
    Task<> run();
    Task<Atlas::Located> locate();
    void attend(const Member& member);
    void hang_up();
    void wake();
    [[nodiscard]] Status outcome_of(const sockets::ErrorCode& error) const;

    Lane& lane_;
    Courier::Itinerary itinerary_;
    bool may_stay_;
    bool cancelled_ = false;

    // These belong to one visit.
    std::string url_;
    std::shared_ptr<client::Channel> channel_;
    InputBuffer input_;
    std::optional<Error> cut_;
    std::shared_ptr<std::atomic<bool>> member_gone_;
    Atlas::Watch watch_;

    boost::asio::steady_timer sleeper_;
    Doorbell doorbell_;
};

std::unique_ptr<Uplink> start_frames_trip(Lane& lane, Courier::Itinerary itinerary, const protocol::Hello& hello,
                                          UplinkHandler handler, Courier::Here here);
void start_http_trip(Lane& lane, Courier::Itinerary itinerary, HttpRequest request, HttpReply reply,
                     Courier::RequestHere here);

}  // namespace diorama::server
