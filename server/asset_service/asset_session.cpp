#include "server/asset_service/asset_session.hpp"

#include "protocol/codec/wire.hpp"
#include "server/access/excerpt.hpp"
#include "server/owner/scene_owner.hpp"
#include "server/spatial/queries.hpp"

namespace diorama::server {
namespace {

using protocol::Message;

/// One request, from its arrival to its answer. Any thread may hold it.
struct Exchange {
    void answer(const Result<Message>& outcome) const {
        // Before the answer, which may bring the next request at once.
        turn->reset();
        link->send(
            {outcome ? protocol::encode(*outcome) : protocol::encode(protocol::Failure{request, outcome.error()})});
    }

    std::shared_ptr<Link> link;
    std::uint64_t request = 0;
    InputTicket ticket;
    /// It counts as a request in progress until it is reset, or the last copy dies.
    std::shared_ptr<std::shared_ptr<const void>> turn;
};

void keep_upload(AssetRights& rights, Directory& directory, const Caller& caller, const protocol::PutAsset& put,
                 const std::shared_ptr<Uploads::Finished>& upload, const Exchange& exchange) {
    Bytes bytes = upload->join();
    if (const AssetId actual = asset_id(bytes); actual != put.id) {
        // The fault may be the other connection's, so this one may start again.
        if (upload->taken_over) return exchange.answer(Message{protocol::AssetReceived{put.request, 0}});
        return exchange.answer(
            invalid_field("id", fmt::format("must be the SHA-256 of the bytes, which is {}", actual)));
    }
    // `upload` counts against the limit on unfinished ones until its bytes are stored.
    rights.upload(directory, caller, std::move(bytes), [put, upload, exchange](const Result<AssetId>& kept) {
        kept ? exchange.answer(Message{protocol::AssetReceived{put.request, put.size}}) : exchange.answer(kept.error());
    });
}

Result<Message> read_chunk(AssetLibrary& library, const protocol::GetAsset& get) {
    DIORAMA_LET(data, library.read(get.id, get.offset, limits::asset_chunk_bytes));
    const auto info = library.info(get.id);
    if (!info) return make_error(Errc::not_found, "the asset {} has just been collected", get.id);
    return Message{protocol::AssetChunk{get.request, info->size, std::move(data)}};
}

Result<Message> run_query(AssetLibrary& library, const protocol::SceneState& state, Revision revision,
                          const protocol::Query& query) {
    DIORAMA_LET(hits, cast_rays(library, state, query.rays));
    DIORAMA_LET(nodes, query.box ? nodes_touching(library, state, *query.box) : std::vector<NodeId>{});
    return Message{protocol::Found{query.request, revision, std::move(hits), std::move(nodes)}};
}

class AssetSession final : public SessionService {
public:
    AssetSession(AssetRights& rights, Uploads& uploads, Directory& directory, SessionContext context)
        : rights_{rights},
          library_{rights.library()},
          uploads_{uploads},
          directory_{directory},
          context_{std::move(context)} {}
    AssetSession(const AssetSession&) = delete;
    AssetSession& operator=(const AssetSession&) = delete;
    ~AssetSession() override {
        if (has_uploaded_) uploads_.disown(raw(context_.peer));
    }

    bool handle(Message& message, InputTicket& ticket) override {
        return take<protocol::PutAsset>(message, ticket) || take<protocol::GetAsset>(message, ticket) ||
               take<protocol::Query>(message, ticket);
    }

private:
    template <class Request>
    bool take(Message& message, InputTicket& ticket) {
        auto* const request = std::get_if<Request>(&message);
        if (request == nullptr) return false;
        const Exchange exchange{context_.link, request->request, std::move(ticket),
                                std::make_shared<std::shared_ptr<const void>>(next_turn())};
        auto outcome = check_limit(*in_progress_, asset_requests_max, "transfers and queries in progress");
        if (outcome) outcome = serve(std::move(*request), exchange);
        if (!outcome) exchange.answer(outcome.error());
        return true;
    }

    std::shared_ptr<const void> next_turn() {
        ++*in_progress_;
        return {in_progress_.get(), [count = in_progress_](const void* /*count*/) { --*count; }};
    }

    Status serve(protocol::PutAsset put, const Exchange& exchange) {
        // Whoever has no right to the asset yet must send it all, and is not told that the server has it.
        const auto known = rights_.known_to_allow(context_.caller, put.id) ? library_.touch(put.id) : std::nullopt;
        if (known && known->size == put.size) {
            exchange.answer(Message{protocol::AssetReceived{put.request, put.size}});
            return {};
        }
        has_uploaded_ = true;
        DIORAMA_LET(progress, uploads_.receive(raw(context_.peer),
                                               {put.id, put.size, put.offset, std::exchange(put.data, {}),
                                                context_.caller.rights().token},
                                               Instant::clock::now()));
        if (progress.finished) {
            directory_.work(std::bind_front(keep_upload, std::ref(rights_), std::ref(directory_), context_.caller, put,
                                            progress.finished, exchange));
        } else {
            exchange.answer(Message{protocol::AssetReceived{put.request, progress.bytes}});
        }
        return {};
    }

    Status serve(const protocol::GetAsset& get, const Exchange& exchange) {
        rights_.when_allowed(directory_, context_.caller, {get.id},
                             [&library = library_, get, exchange](const Status& allowed) {
                                 exchange.answer(allowed ? read_chunk(library, get) : allowed.error());
                             });
        return {};
    }

    Status serve(protocol::Query query, const Exchange& exchange) {
        if (!context_.post) return invalid("a query needs a scene, and the Hello named none");
        context_.post([&library = library_, &directory = directory_, exchange, peer = context_.peer,
                       rights = context_.caller.rights(),
                       query = std::make_shared<const protocol::Query>(std::move(query))](SceneOwner& owner) {
            owner.in_turn(peer, std::nullopt, exchange.ticket, [&, exchange, query, rights](const Status& turn) {
                if (!turn) return exchange.answer(turn.error());
                const auto excerpt = Excerpt::of(owner.authority().scene(), rights);
                if (!excerpt) return exchange.answer(excerpt.error());
                directory.work([&library, exchange, query, excerpt, revision = owner.authority().revision()] {
                    exchange.answer(run_query(library, excerpt->state(), revision, *query));
                });
            });
        });
        return {};
    }

    AssetRights& rights_;
    AssetLibrary& library_;
    Uploads& uploads_;
    Directory& directory_;
    SessionContext context_;
    std::shared_ptr<std::atomic<std::size_t>> in_progress_ = std::make_shared<std::atomic<std::size_t>>();
    bool has_uploaded_ = false;
};

}  // namespace

ServiceFactory serve_assets(AssetRights& rights, Uploads& uploads, Directory& directory) {
    return [&](SessionContext context) {
        return std::make_unique<AssetSession>(rights, uploads, directory, std::move(context));
    };
}

}  // namespace diorama::server
