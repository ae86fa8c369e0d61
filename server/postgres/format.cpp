#include "server/postgres/format.hpp"

#include <array>

namespace diorama::server::postgres {
namespace {

// Blobs are compressed already. What users name is bytea, because text cannot hold every string.
constexpr const char* create_schema = R"(
DO $schema$ BEGIN
IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'diorama') THEN CREATE SCHEMA diorama; END IF;

CREATE TABLE diorama.format (version bigint PRIMARY KEY);
INSERT INTO diorama.format VALUES (1);
CREATE TABLE diorama.cluster (key text PRIMARY KEY, serial bigint NOT NULL);
INSERT INTO diorama.cluster
  VALUES (encode(sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())), 'hex'), 0);
CREATE TABLE diorama.topics (topic bigint PRIMARY KEY, serial bigint NOT NULL);
CREATE TABLE diorama.members (
  id bigint PRIMARY KEY, tag text NOT NULL, url text NOT NULL, role bigint NOT NULL,
  load bigint NOT NULL, version text NOT NULL, lease_end timestamptz NOT NULL,
  draining boolean NOT NULL DEFAULT false, seen bigint NOT NULL DEFAULT 0, heeded bigint NOT NULL DEFAULT 0);

CREATE TABLE diorama.scenes (
  uid bigint PRIMARY KEY, name text COLLATE "C" NOT NULL, live boolean NOT NULL, info bytea NOT NULL,
  head bigint NOT NULL DEFAULT 0, epoch bigint NOT NULL DEFAULT 1,
  owner bigint REFERENCES diorama.members ON DELETE SET NULL, wanted boolean NOT NULL DEFAULT true)
  WITH (fillfactor = 50);
CREATE UNIQUE INDEX live_names ON diorama.scenes (name) WHERE live;
CREATE INDEX scenes_by_owner ON diorama.scenes (owner);
CREATE TABLE diorama.entries (
  scene bigint, series bigint, position bigint, revision bigint NOT NULL, time_us bigint NOT NULL,
  kind bigint NOT NULL, parts bigint NOT NULL, bytes bigint NOT NULL, journal_bytes bigint NOT NULL,
  checksum bigint NOT NULL,
  PRIMARY KEY (scene, series, position));
CREATE TABLE diorama.parts (
  scene bigint, series bigint, position bigint, part bigint, blob bytea NOT NULL,
  PRIMARY KEY (scene, series, position, part));
ALTER TABLE diorama.parts ALTER blob SET STORAGE EXTERNAL;
CREATE TABLE diorama.versions (
  scene bigint, name bytea, position bigint NOT NULL, revision bigint NOT NULL, time_us bigint NOT NULL,
  checksum bigint NOT NULL,
  PRIMARY KEY (scene, name));

CREATE TABLE diorama.assets (
  id text COLLATE "C" PRIMARY KEY, kind bigint NOT NULL, bytes bigint NOT NULL, count bigint NOT NULL,
  refers_to text COLLATE "C" NOT NULL, used_at timestamptz NOT NULL DEFAULT now(),
  withdrawn boolean NOT NULL DEFAULT false, serial bigint);
CREATE INDEX assets_by_serial ON diorama.assets (serial);
CREATE TABLE diorama.dropped_assets (through bigint PRIMARY KEY);
INSERT INTO diorama.dropped_assets VALUES (0);
CREATE TABLE diorama.asset_parts (
  asset text COLLATE "C", part bigint, blob bytea NOT NULL, written_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (asset, part));
ALTER TABLE diorama.asset_parts ALTER blob SET STORAGE EXTERNAL;
CREATE TABLE diorama.mentions (
  scene bigint, series bigint, position bigint, asset text COLLATE "C", attached boolean,
  PRIMARY KEY (scene, series, position, asset, attached));

CREATE TABLE diorama.tokens (
  id bigint PRIMARY KEY, digest bytea NOT NULL, user_name bytea NOT NULL, role bigint NOT NULL,
  scene bigint NOT NULL, subtree bigint NOT NULL, time_us bigint NOT NULL, issuer bigint NOT NULL);
CREATE INDEX tokens_by_scene ON diorama.tokens (scene);
CREATE TABLE diorama.holdings (token bigint, asset text COLLATE "C", serial bigint, PRIMARY KEY (token, asset));
CREATE INDEX holdings_by_asset ON diorama.holdings (asset);
CREATE INDEX holdings_by_serial ON diorama.holdings (serial);

CREATE FUNCTION diorama.raise_epoch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  NEW.epoch = OLD.epoch + 1;
  RETURN NEW;
END $$;
CREATE TRIGGER changes_hands BEFORE UPDATE OF owner ON diorama.scenes
  FOR EACH ROW EXECUTE FUNCTION diorama.raise_epoch();

-- An UPDATE waits for a takeover that is under way, and holds off one that comes later. A SELECT would do neither.
CREATE FUNCTION diorama.fence(scene bigint, at_epoch bigint, member bigint, reached bigint) RETURNS bigint
LANGUAGE plpgsql AS $$ BEGIN
  UPDATE diorama.scenes SET head = greatest(head, reached)
    WHERE uid = scene AND epoch = at_epoch AND coalesce(owner, member) = member;
  IF NOT FOUND THEN RAISE 'this daemon does not own the scene' USING ERRCODE = 'DI001'; END IF;
  RETURN scene;
END $$;

-- The row's lock lasts until the commit, so serials become visible in their order.
CREATE FUNCTION diorama.announce(changed bigint) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE latest bigint;
BEGIN
  UPDATE diorama.cluster SET serial = serial + 1 RETURNING serial INTO latest;
  INSERT INTO diorama.topics VALUES (changed, latest) ON CONFLICT (topic) DO UPDATE SET serial = latest;
  NOTIFY diorama;
  RETURN latest;
END $$;

CREATE FUNCTION diorama.images_in(refers_to text) RETURNS SETOF text LANGUAGE sql IMMUTABLE ROWS 2 AS $$
  SELECT substr(refers_to, start, 64) FROM generate_series(1, length(refers_to), 64) AS start
$$;
END $schema$)";

/// Add one whenever an older release could misread what a newer one writes, and never change one that is released.
constexpr std::array all_steps{create_schema};

constexpr const char* stamp_assets = R"(
WITH change AS (
  SELECT announce($1) AS serial
  WHERE EXISTS (SELECT FROM assets WHERE serial IS NULL) OR EXISTS (SELECT FROM holdings WHERE serial IS NULL)),
stamped AS (UPDATE assets SET serial = (SELECT serial FROM change) WHERE serial IS NULL)
UPDATE holdings SET serial = (SELECT serial FROM change) WHERE serial IS NULL)";

/// Fails with `unsupported` beyond `latest`.
Result<std::size_t> read_format(Connection& connection, std::size_t latest) {
    DIORAMA_LET(tables, connection.run(Query{"SELECT tablename = 'format' FROM pg_tables WHERE schemaname = 'diorama' "
                                             "ORDER BY 1 DESC LIMIT 1"}));
    if (tables.empty()) return std::size_t{0};
    const Error foreign{Errc::damaged, "the database's schema diorama is not a Diorama store"};
    if (!first_column<bool>(tables[0])) return foreign;
    DIORAMA_LET(versions, connection.run(Query{"SELECT version FROM diorama.format WHERE version > 0"}));
    if (versions.size() != 1) return foreign;
    const auto found = first_column<std::size_t>(versions[0]);
    if (found <= latest) return found;
    return make_error(Errc::unsupported,
                      "the database has format {}, from a newer release, and this release reads up to format {}", found,
                      latest);
}

/// After a failure, closing the connection undoes it all.
Status upgrade(Connection& connection, std::span<const char* const> steps) {
    DIORAMA_TRY(connection.run(std::vector{Query{"BEGIN"}, take_lock(AdvisoryLock::format)}));
    // Another daemon may have had the lock first.
    DIORAMA_LET(found, read_format(connection, steps.size()));
    std::vector<Query> queries;
    for (const char* step : steps.subspan(found)) queries.emplace_back(step);
    queries.emplace_back("UPDATE diorama.format SET version = $1", steps.size());
    queries.emplace_back("COMMIT");
    DIORAMA_TRY(connection.run(queries));
    return {};
}

}  // namespace

std::span<const char* const> format_steps() { return all_steps; }

Result<std::string> prepare_schema(const Database& database, std::span<const char* const> steps) {
    DIORAMA_LET(connection, database.connect("start", database.options.silence_max));
    DIORAMA_LET(found, read_format(*connection, steps.size()));
    if (found < steps.size() && !database.options.create) {
        if (found == 0) return Error{Errc::not_found, "the database holds no Diorama store"};
        return make_error(Errc::unsupported, "the database has the older format {}; a daemon upgrades it as it starts",
                          found);
    }
    if (found < steps.size()) DIORAMA_TRY(upgrade(*connection, steps));
    DIORAMA_LET(keys, connection->run(Query{"SELECT key FROM cluster"}));
    if (keys.size() != 1) return Error{Errc::damaged, "the database has lost the cluster's key"};
    return first_column<std::string>(keys[0]);
}

Query announce_assets() { return Query{stamp_assets, store::Topic::assets}; }

}  // namespace diorama::server::postgres
