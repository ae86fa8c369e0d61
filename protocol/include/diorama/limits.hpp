/// The fixed limits. Passing one is refused as `limit_exceeded`. docs/limits.md explains each.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace diorama::limits {

inline constexpr std::size_t kibibyte = 1024;
inline constexpr std::size_t mebibyte = 1024 * kibibyte;

// Scenes
inline constexpr std::size_t scenes = 100'000;
inline constexpr std::size_t scene_name_bytes = 128;
inline constexpr std::size_t nodes = 16'000'000;
inline constexpr double tick_rate_hz_min = 0.1;
inline constexpr double tick_rate_hz = 1000;

// Nodes
inline constexpr std::size_t name_bytes = 4 * kibibyte;
inline constexpr std::size_t metadata_keys = 10'000;
inline constexpr std::size_t metadata_bytes = 4 * mebibyte;
inline constexpr std::size_t entities_per_node = 1000;
inline constexpr std::size_t morph_weights = 1024;

// Batches
inline constexpr std::size_t message_bytes = 128 * mebibyte;
inline constexpr std::size_t batch_commands = 500'000;
inline constexpr std::size_t batch_steps = 200'000'000;
inline constexpr std::size_t batch_effect_bytes = 512 * mebibyte;
inline constexpr std::size_t json_depth = 128;

// The scheduler
inline constexpr double duration_s = 1e9;
inline constexpr double time_scale = 1e6;
inline constexpr std::size_t action_depth = 48;
inline constexpr std::size_t action_parts = 100'000;
inline constexpr std::size_t action_repeats = 1'000'000'000;
inline constexpr std::size_t actions_per_node = 1000;
inline constexpr std::size_t actions = 4'000'000;
inline constexpr std::size_t running_action_parts = 16'000'000;
inline constexpr std::size_t clips = 1'000'000;
inline constexpr std::size_t timers = 1'000'000;
inline constexpr std::size_t timer_depth = 8;
inline constexpr std::size_t timer_firings_per_tick = 1000;
inline constexpr std::size_t tick_steps = 2'000'000;
inline constexpr std::size_t step_ticks = 100'000;
inline constexpr std::size_t catch_up_ticks = 5;
inline constexpr std::size_t listener_rounds = 1000;
inline constexpr std::size_t event_data_bytes = 64 * kibibyte;
inline constexpr std::size_t particles_per_emitter = 1'000'000;
inline constexpr std::size_t particles = 4'000'000;
inline constexpr std::size_t particle_steps_per_tick = 8'000'000;
inline constexpr double particle_lifespan_s = 600;
inline constexpr double particle_rate_hz = 1e7;

// Connections
inline constexpr std::size_t hello_bytes = 16 * kibibyte;
inline constexpr std::size_t user_name_bytes = 256;
inline constexpr std::size_t view_roots = 10'000;
inline constexpr std::size_t window_deltas = 64;
inline constexpr std::size_t window_bytes = 4 * mebibyte;
inline constexpr std::size_t connection_backlog_bytes = 16 * mebibyte;
inline constexpr std::size_t unsettled_batches = 4096;
inline constexpr std::size_t unsettled_bytes = 256 * mebibyte;
inline constexpr std::size_t remembered_clients = 16'384;
inline constexpr std::size_t remembered_answer_bytes = 128 * mebibyte;
inline constexpr std::size_t id_ranges_per_client = 1024;
inline constexpr std::uint64_t ids_per_reservation = 1U << 26U;
inline constexpr std::size_t remembered_moves = 262'144;
inline constexpr std::size_t remembered_event_bytes = 16 * mebibyte;
inline constexpr std::chrono::seconds heartbeat_interval{5};
inline constexpr std::chrono::seconds handshake_time{10};
inline constexpr std::chrono::seconds silence_time{60};

// Collaboration and access
inline constexpr std::size_t undo_steps_per_user = 1000;
inline constexpr std::size_t undo_bytes = 64 * mebibyte;
inline constexpr std::size_t locks = 10'000;
inline constexpr double lock_s = 3600;
inline constexpr std::size_t selected_nodes = 10'000;
inline constexpr std::size_t presence_data_bytes = 4 * kibibyte;
inline constexpr double roster_rate_hz = 20;
inline constexpr std::size_t tokens = 100'000;

// Assets and models
inline constexpr std::size_t asset_bytes = 512 * mebibyte;
inline constexpr std::size_t asset_chunk_bytes = 4 * mebibyte;
inline constexpr std::size_t uploads_bytes = 2048 * mebibyte;
inline constexpr std::size_t image_side = 16'384;
inline constexpr std::size_t image_pixels = 8192 * std::size_t{8192};
inline constexpr std::size_t joints = 4096;
inline constexpr std::size_t instances = 4'000'000;
inline constexpr std::size_t model_files = 10'000;
inline constexpr std::size_t model_decoded_bytes = 2048 * mebibyte;

// Frames and queries
inline constexpr std::size_t frame_side = 8192;
inline constexpr std::size_t frame_pixels = 4096 * std::size_t{4096};
inline constexpr std::size_t shots_per_request = 64;
inline constexpr std::size_t render_queue = 256;
inline constexpr std::size_t frame_streams = 256;
inline constexpr std::size_t rays_per_query = 100'000;

// The store
inline constexpr std::size_t journal_lag_bytes = 64 * mebibyte;
inline constexpr std::size_t history_page = 10'000;

}  // namespace diorama::limits
